import type { FailureKind, ModelFailure } from '../core/ports/model';

/** Carries a failure that is already worded for the user up to the provider, which returns it as data. */
export class Failed extends Error {
  readonly failure: ModelFailure;

  constructor(kind: FailureKind, message: string, retries = 0) {
    super(message);
    this.failure = { kind, message, retries };
  }
}
