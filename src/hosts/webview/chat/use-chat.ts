import { createContext, type RefObject } from 'preact';
import { useCallback, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ChatState, ChatTurn, ChatUpdate, MarkView, WholeChatState } from '../protocol';
import { useHost } from '../shared/host';
import { editorIn, moveKeyboard, placeNamed, questionBox } from './keyboard';
import { noteSituation } from './send';

/** A value of an answer that the user followed to its call. */
export interface Trace {
  source: NonNullable<MarkView['source']>;
  title: string;
  /** Where the focus goes back to. */
  from: HTMLElement;
}

/** Another view's request to edit the revealed place: a question, a call's result, or the reply at a stop. */
export interface EditRequest {
  isDone: boolean;
}

export interface Reveal {
  key: string;
  edit?: EditRequest;
  trace?: Trace;
}

type SetReveal = (reveal: Reveal | undefined) => void;

export const RevealContext = createContext<SetReveal>(() => undefined);

export const SituationContext = createContext('');

/** The chat's state, as the host sends it. */
export function useChat(): { state?: WholeChatState; reveal?: Reveal; setReveal: SetReveal } {
  const [state, setState] = useState<WholeChatState>();
  const [reveal, setReveal] = useState<Reveal>();
  const branch = useRef<string>();
  useHost<ChatUpdate>(
    useCallback((update) => {
      if (update.type === 'focus') moveKeyboard(questionBox);
      else if (update.type === 'reveal') {
        setReveal({ key: update.key, edit: update.edit ? { isDone: false } : undefined });
        if (update.edit) moveKeyboard(() => editorIn(update.key));
      } else if (update.type === 'live') setState((old) => (old?.live ? { ...old, live: update.live } : old));
      else {
        if (update.state.branch !== branch.current) setReveal(undefined);
        branch.current = update.state.branch;
        noteSituation(update.state.situation);
        setState((old) => withTurns(update.state, old?.turns ?? []));
      }
    }, []),
  );
  return { state, reveal, setReveal };
}

/** Opens an editor once for each request, however often its place is drawn anew. */
export function useEditRequest(request: EditRequest | undefined, open: () => void): void {
  useLayoutEffect(() => {
    if (!request || request.isDone) return;
    request.isDone = true;
    open();
  }, [request]);
}

function withTurns(state: ChatState, known: ChatTurn[]): WholeChatState {
  const byKey = new Map(known.map((turn) => [turn.key, turn]));
  return {
    ...state,
    turns: state.turns.flatMap((turn) => (typeof turn === 'string' ? (byKey.get(turn) ?? []) : turn)),
  };
}

const nearEndPixels = 40;

/** Keeps the end in view as it grows, until the user scrolls away or another view reveals a step. */
export function useScroll(
  state: WholeChatState | undefined,
  reveal: Reveal | undefined,
): { list: RefObject<HTMLDivElement>; onScroll(): void } {
  const list = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  const lastTurn = useRef<string>();
  const lastTop = useRef(0);
  const wasWalking = useRef(false);
  useLayoutEffect(() => {
    const turn = state?.turns.at(-1)?.key;
    if ((turn !== lastTurn.current || wasWalking.current) && !state?.selected) isFollowing.current = true;
    lastTurn.current = turn;
    wasWalking.current = state?.walk !== undefined;
    if (isFollowing.current) list.current?.scrollTo(0, list.current.scrollHeight);
  }, [state]);
  // A narrower chat, or a taller question box, must not push an approval out of sight.
  useLayoutEffect(() => {
    const element = list.current;
    if (!element) return;
    const observer = new ResizeObserver(() => isFollowing.current && element.scrollTo(0, element.scrollHeight));
    observer.observe(element);
    return () => observer.disconnect();
  }, [state !== undefined]);
  const onScroll = (): void => {
    const element = list.current;
    if (!element) return;
    // The end also moves away when the chat is resized, and that is not the user leaving it.
    if (element.scrollHeight - element.scrollTop - element.clientHeight < nearEndPixels) isFollowing.current = true;
    else if (element.scrollTop < lastTop.current) isFollowing.current = false;
    lastTop.current = element.scrollTop;
  };
  // What is revealed may be in a turn that the host has yet to send.
  const isThere = state?.turns.some(
    ({ key, items }) => key === reveal?.key || items.some((item) => item.key === reveal?.key),
  );
  useLayoutEffect(() => {
    if (!reveal) return;
    const place = placeNamed(reveal.key);
    place?.scrollIntoView({ block: 'nearest' });
    place?.querySelector('.traced mark')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    isFollowing.current = false;
    onScroll();
  }, [reveal, isThere]);
  return { list, onScroll };
}
