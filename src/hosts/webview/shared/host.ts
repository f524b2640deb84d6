import { useEffect } from 'preact/hooks';
import type { HostMessage, PageMessage } from '../protocol';

interface VsCodeApi {
  postMessage(message: unknown): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
}

declare function acquireVsCodeApi(): VsCodeApi;

const editor = acquireVsCodeApi();
const pendingRequests = new Map<number, (error: string | undefined) => void>();
let lastTicket = 0;

/** Resolves to why the request was refused, or to undefined. */
export function post<Request>(request: PageMessage<Request>['request']): Promise<string | undefined> {
  const ticket = ++lastTicket;
  editor.postMessage({ ticket, request } satisfies PageMessage<Request>);
  return new Promise((resolve) => pendingRequests.set(ticket, resolve));
}

/** Listens to the host, and tells it that the page is ready. `onUpdate` must not change between renders. */
export function useHost<Update>(onUpdate: (update: Update) => void): void {
  useEffect(() => {
    const listen = ({ data }: MessageEvent<HostMessage<Update>>): void => {
      if ('update' in data) onUpdate(data.update);
      else {
        pendingRequests.get(data.ticket)?.(data.error);
        pendingRequests.delete(data.ticket);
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
