import { useEffect, useState } from 'preact/hooks';
import type { ChatRequest, Refusal } from '../protocol';
import { post } from '../shared/host';

/**
 * The page shows one refusal at a time, above the question box or in the form named by `where`. It is cleared by the
 * next `send`, or when the chat's `situation` changes.
 */
let shown: (Refusal & { where: string | undefined }) | undefined;
let situation: string | undefined;
const listeners = new Set<() => void>();

export function showRefusal(refusal: Refusal | undefined, where?: string): void {
  if (!refusal && !shown) return;
  shown = refusal && { ...refusal, where };
  for (const listener of listeners) listener();
}

export function noteSituation(now: string): void {
  if (now !== situation) showRefusal(undefined);
  situation = now;
}

export function useRefusal(where?: string): Refusal | undefined {
  const [, redraw] = useState({});
  useEffect(() => {
    const listener = (): void => redraw({});
    listeners.add(listener);
    // A refusal may have arrived between the render and this effect.
    listener();
    return () => listeners.delete(listener);
  }, []);
  return shown?.where === where ? shown : undefined;
}

/** For requests that the page makes by itself. Resolves to why it was refused, which is not shown. */
export const request = post<ChatRequest>;

/** Resolves to whether the host accepted. */
export async function send(message: ChatRequest, where?: string): Promise<boolean> {
  showRefusal(undefined);
  const text = await request(message);
  if (text !== undefined) showRefusal({ text, tone: 'error' }, where);
  return text === undefined;
}
