import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { UserError } from '../../base/errors';
import { t } from '../../base/l10n';

/** The most that a server may send for one request, printed output included. */
export const floodBytes = 16_000_000;

/** Why a server cannot be used. The message continues a sentence that names the server, and gives the next step. */
export class Fault extends UserError {}

/** A fault after which it is certain that the server did not act on the request. */
export class Refusal extends Fault {}

export class ExpiredSession extends Refusal {
  constructor() {
    super(() => t`no longer knows this session, so the request was refused. Try again: that starts a new session.`);
  }
}

export function flooded(): Fault {
  return new Fault(
    () =>
      t`sent more than ${floodBytes / 1e6} MB at once, and was cut off. Ask for less, or make the server print less.`,
  );
}

/** The way to one server. */
export interface Link {
  readonly transport: Transport;
  /** Whether news of changed tools arrives while no request is running. */
  readonly hearsWhileIdle: boolean;
  /** While it is not busy, it holds nothing that keeps this process alive. */
  setBusy(busy: boolean): void;
  /** Never rejects. */
  end(): Promise<void>;
}

export interface LinkEvents {
  /** Nothing more will come. */
  broke(fault: Fault): void;
}
