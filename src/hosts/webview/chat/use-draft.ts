import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ChatState } from '../protocol';
import { questionBox } from './keyboard';
import { request, send, showRefusal } from './send';

interface Draft {
  text: string;
  write(text: string): void;
  submit(): void;
}

/** The text in the question box. The host keeps a draft for each conversation, but text typed here takes precedence. */
export function useDraft({ draft, left, branch }: ChatState): Draft {
  const [, redraw] = useState({});
  const { current: typed } = useRef(new Map<string, string>());
  const { current: putBack } = useRef(new Set<string>());
  const read = (): string => typed.get(draft.id) ?? draft.text;
  const write = (id: string, text: string, includes?: string[]): void => {
    typed.set(id, text);
    redraw({});
    void request({ type: 'draft', draft: id, text, includes });
  };

  // Text typed after the user chose another conversation, but before it was drawn, moves to that conversation.
  useLayoutEffect(() => {
    const text = left && typed.get(left.id);
    const isTyping = document.hasFocus() && document.activeElement === questionBox();
    if (!left || !isTyping || !text?.startsWith(left.text) || text === left.text) return;
    write(draft.id, read() + text.slice(left.text.length));
    write(left.id, left.text);
  }, [draft.id]);

  useLayoutEffect(() => {
    const returned = draft.returned.filter(({ id }) => !putBack.has(id));
    if (returned.length === 0) return;
    const ids = returned.map(({ id }) => id);
    for (const id of ids) putBack.add(id);
    write(draft.id, [...returned.map(({ text }) => text), read()].filter(Boolean).join('\n'), ids);
    showRefusal(returned.at(-1)?.why);
  }, [draft]);

  return {
    text: read(),
    write: (text) => write(draft.id, text),
    submit() {
      const text = read().trim();
      if (!text) return;
      typed.set(draft.id, '');
      redraw({});
      void send({ type: 'ask', draft: draft.id, branch, text });
    },
  };
}
