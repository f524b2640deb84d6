import { createContext, type RefObject } from 'preact';
import { useCallback, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ChatState, ChatTurn, ChatUpdate, MarkView, WholeChatState } from '../protocol';
import { useHost } from '../shared/host';

/** A value of an answer that the user followed to its call. */
export interface Trace {
  source: NonNullable<MarkView['source']>;
  title: string;
  /** Where the focus goes back to. */
  from: HTMLElement;
}

export interface Reveal {
  key: string;
  /** Counts the requests to edit what is revealed: a question, a call's result, or the reply at a stop. */
  edit?: number;
  trace?: Trace;
}

type SetReveal = (reveal: Reveal | undefined) => void;

export const Revealer = createContext<SetReveal>(() => undefined);

/** The chat's state, as the host sends it. */
export function useChat(box: RefObject<HTMLTextAreaElement>): {
  state?: WholeChatState;
  reveal?: Reveal;
  setReveal: SetReveal;
} {
  const [state, setState] = useState<WholeChatState>();
  const [reveal, setReveal] = useState<Reveal>();
  useHost<ChatUpdate>(
    useCallback(
      (update) => {
        if (update.type === 'focus') box.current?.focus();
        else if (update.type === 'reveal') setReveal({ key: update.key, edit: update.edit ? Date.now() : undefined });
        else if (update.type === 'live') setState((old) => (old?.live ? { ...old, live: update.live } : old));
        else setState((old) => withTurns(update.state, old?.turns ?? []));
      },
      [box],
    ),
  );
  return { state, reveal, setReveal };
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
    const place = list.current?.querySelector<HTMLElement>(`[data-key="${CSS.escape(reveal.key)}"]`);
    place?.scrollIntoView({ block: 'nearest' });
    place?.querySelector('.traced mark')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    // The button that asked for hidden turns has gone, and the keyboard goes on from where it was.
    if (place && document.hasFocus() && document.activeElement === document.body) {
      place.tabIndex = -1;
      place.focus({ preventScroll: true });
    }
    isFollowing.current = false;
    onScroll();
  }, [reveal, isThere]);
  return { list, onScroll };
}

/**
 * A button that answers a stop vanishes with it, and takes the keyboard's focus along. The focus goes on to the next
 * stop, though never to Approve itself, which a held-down key would then press.
 */
export function useFocusRecovery(state: WholeChatState | undefined, box: RefObject<HTMLTextAreaElement>): void {
  const last = state?.turns.at(-1)?.items;
  const stop = last?.map((item) => item.kind !== 'reply' && item.stop?.id).find(Boolean);
  const restsAt = state?.live ? undefined : (stop ?? last?.at(-1)?.key);
  const wasSwitching = useRef(false);
  useLayoutEffect(() => {
    const note = ({ target }: FocusEvent): void => {
      wasSwitching.current = target instanceof Element && target.closest('.branch-switch') !== null;
    };
    document.addEventListener('focusin', note);
    return () => document.removeEventListener('focusin', note);
  }, []);
  useLayoutEffect(() => {
    if (!restsAt || !document.hasFocus() || document.activeElement !== document.body) return;
    const find = (selector: string): HTMLElement | null => document.querySelector(selector);
    (
      (wasSwitching.current ? find('.branch-switch button:enabled') : null) ??
      find('.stepping .primary') ??
      find('.card.held .card-toggle') ??
      box.current
    )?.focus({ preventScroll: true });
  }, [restsAt, state?.branch, box]);
}
