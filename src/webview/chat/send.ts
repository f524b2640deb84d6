import type { ChatRequest } from '../protocol';
import { post } from '../shared/host';

let showError: (error: string | undefined) => void = () => undefined;

export function onRefusal(listener: typeof showError): void {
  showError = listener;
}

/** For a caller that shows a refusal itself. */
export function request(message: ChatRequest): Promise<string | undefined> {
  return post<ChatRequest>(message);
}

/** Resolves to whether the host accepted. A refusal is shown above the composer. */
export async function send(message: ChatRequest): Promise<boolean> {
  showError(undefined);
  const error = await request(message);
  showError(error);
  return error === undefined;
}
