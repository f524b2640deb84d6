import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { UserError } from '../../base/errors';
import { t } from '../../base/l10n';

/** The most that a server may send for one request, printed output included. */
export const maxOutputBytes = 16_000_000;

/** Why a server cannot be used. The message continues a sentence that names the server, and gives the next step. */
export class ServerError extends UserError {}

/** An error after which it is certain that the server did not act on the request. */
export class RequestRefused extends ServerError {}

export class ExpiredSession extends RequestRefused {
  constructor() {
    super(() => t`no longer knows this session, so the request was refused. Try again: that starts a new session.`);
  }
}

export function outputLimitError(): ServerError {
  return new ServerError(
    () =>
      t`sent more than ${maxOutputBytes / 1e6} MB at once, and was cut off. Ask for less, or make the server print less.`,
  );
}

/** The transport to one server, with the control over it that the SDK does not give. */
export interface Link {
  readonly transport: Transport;
  /** Whether notifications of changed tools arrive while no request is running. */
  readonly notifiesWhileIdle: boolean;
  /** While it is not busy, it holds nothing that keeps this process alive, except the stream of HTTP+SSE. */
  setBusy(busy: boolean): void;
  /** Never rejects. */
  end(): Promise<void>;
}

/** Called when the link can no longer be used. */
export type OnBroken = (error: ServerError) => void;
