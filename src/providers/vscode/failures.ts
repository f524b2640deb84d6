import { codeOf, messageOf } from '../../base/errors';
import { t } from '../../base/l10n';
import { suggestion } from '../../base/suggest';
import { summarize } from '../../base/text';
import type { ModelFailure } from '../../core/ports/model';
import { failure } from '../shared/failure';

// Neither has an error code of its own.
const overflow =
  /exceeds? (the )?(\w+ )?token limit|context[ _](length|window)|(prompt|input) is too long|too many tokens/i;
const rateLimit = /rate.?limit|too many requests/i;
const longestCause = 300;

export function missingModel(name: string | undefined, available: string[]): ModelFailure {
  if (!name || available.length === 0) {
    const next = t`Sign in to GitHub Copilot or install an extension that provides one, or choose another model.`;
    return failure('no_runtime', t`The editor has no language model. ${next}`);
  }
  const known = t`It has: ${available.join(', ')}. Choose one of them.`;
  return failure('wrong_model', t`The editor has no model named "${name}".${suggestion(name, available)} ${known}`);
}

export function listingFailure(error: unknown): ModelFailure {
  return failure(
    'provider_error',
    t`The editor could not list its models: ${causeOf(error)}. Retry, or choose another model.`,
  );
}

export function tooLong(who: string, tokens: number, window: number): ModelFailure {
  const next = t`Start a new conversation, or choose a model with a larger window.`;
  return failure(
    'context_overflow',
    t`The request takes about ${tokens} tokens, and ${who} reads at most ${window}. ${next}`,
  );
}

export function callFailure(error: unknown, who: string, hasStarted: boolean): ModelFailure {
  const cause = causeOf(error);
  const code = codeOf(error);
  if (code === 'NoPermissions') {
    const next = t`Retry and allow it, or run "Accounts: Manage Language Model Access".`;
    return failure('access_denied', t`Spotter is not allowed to use ${who}: ${cause}. ${next}`);
  }
  if (code === 'NotFound')
    return failure('wrong_model', t`The editor no longer has ${who}: ${cause}. Choose another model.`);
  if (code === 'Blocked') {
    // No retry: a spent quota does not come back in seconds.
    return failure('throttled', t`${who} is blocked: ${cause}. Check your quota, then retry or choose another model.`);
  }
  if (rateLimit.test(cause))
    return failure('throttled', t`${who} is limiting requests: ${cause}. Wait, then retry.`, 2);
  if (overflow.test(cause)) {
    const next = t`Start a new conversation, or choose a model with a larger window.`;
    return failure('context_overflow', t`The request does not fit in the window of ${who}: ${cause}. ${next}`);
  }
  return hasStarted
    ? failure('broken_stream', t`The reply of ${who} broke off, so none of it was used: ${cause}. Retry.`, 1)
    : failure('provider_error', t`${who} failed: ${cause}. Retry, or choose another model.`);
}

function causeOf(error: unknown): string {
  const reason = messageOf(error) || (error instanceof Error && error.cause ? messageOf(error.cause) : '');
  return summarize(reason, longestCause).replace(/\.$/, '') || t`no reason was given`;
}
