import { t } from '../../../base/l10n';
import { looksSecret } from '../../../base/secret-values';
import type { Context } from '../../../core/log/setup';
import type { CaseEntry } from '../case';

/** A cases file gets committed, so any value that looks secret is left out. */
export function withoutSecrets(context: Context | undefined): Context | undefined {
  return (
    context &&
    Object.fromEntries(Object.entries(context).map(([name, value]) => [name, looksSecret(name, value) ? null : value]))
  );
}

/** Names the context values that a drafted case lacks. */
export function secretWarning({ context = {} }: CaseEntry): string | undefined {
  const lacking = Object.keys(context).filter((name) => context[name] === null);
  return lacking.length > 0
    ? t`The case has no value for: ${lacking.join(', ')}. Secrets are not stored, so write test values in place of null.`
    : undefined;
}
