import { t } from '../../base/l10n';
import { Secrets } from '../../base/secrets';
import { summarize } from '../../base/text';
import type { FailureKind, ModelFailure } from '../../core/ports/model';

const longestQuote = 600;

export function failure(kind: FailureKind, message: string, retries = 0): ModelFailure {
  return { kind, message, retries };
}

/** Carries a failure that is already worded for the user up to the provider, which returns it as data. */
export class ProviderError extends Error {
  readonly failure: ModelFailure;

  constructor(kind: FailureKind, message: string, retries = 0) {
    super(message);
    this.failure = failure(kind, message, retries);
  }
}

/** `started` is whether part of the reply had come. */
export function stalled(service: string, seconds: number, started: boolean): ModelFailure {
  const cause = started
    ? t`${service} fell silent for ${seconds} s in the middle of its reply, so none of it was used.`
    : t`${service} did not answer within ${seconds} s.`;
  return failure('stalled', t`${cause} Retry, or raise model.idleSeconds in the agent file.`, 1);
}

/** A service's error text as one short line without these credentials: a proxy or gateway can repeat the request. */
export function quoteError(text: string, credentials: (string | undefined)[]): string {
  const secrets = new Secrets();
  for (const credential of credentials) if (credential) secrets.note(credential, ['credential'], 'environment');
  return summarize(secrets.hide(text).replace(/[\s\p{Cc}]+/gu, ' '), longestQuote);
}
