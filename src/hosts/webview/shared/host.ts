import { useEffect } from 'preact/hooks';
import type { Envelope, Notice } from '../protocol';

interface Editor {
  postMessage(message: unknown): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
}

declare function acquireVsCodeApi(): Editor;

const editor = acquireVsCodeApi();
const receipts = new Map<number, (error: string | undefined) => void>();
let lastTicket = 0;

/** Resolves to why the request was refused, or to undefined. */
export function post<Request>(request: Envelope<Request>['request']): Promise<string | undefined> {
  const ticket = ++lastTicket;
  editor.postMessage({ ticket, request } satisfies Envelope<Request>);
  return new Promise((resolve) => receipts.set(ticket, resolve));
}

/** Listens to the host, and tells it that the page is ready. `onUpdate` must not change between renders. */
export function useHost<Update>(onUpdate: (update: Update) => void): void {
  useEffect(() => {
    const listen = ({ data }: MessageEvent<Notice<Update>>): void => {
      if ('update' in data) onUpdate(data.update);
      else {
        receipts.get(data.ticket)?.(data.error);
        receipts.delete(data.ticket);
      }
    };
    window.addEventListener('message', listen);
    void post({ type: 'ready' });
    return () => window.removeEventListener('message', listen);
  }, [onUpdate]);
}

/** What the editor keeps for the page while it is hidden or reloaded. */
export function remembered<T>(key: string, fallback: T): T {
  return (editor.getState()?.[key] as T | undefined) ?? fallback;
}

export function remember(key: string, value: unknown): void {
  editor.setState({ ...editor.getState(), [key]: value });
}
