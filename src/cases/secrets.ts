import { t } from '../core/l10n';
import { looksSecret } from '../core/secret-values';
import type { CaseEntry } from './case';

/** Names the context values of a drafted case that were secrets and are lacking, and those that may be secrets. */
export function secretWarning({ context = {} }: CaseEntry): string | undefined {
  const lacking = Object.keys(context).filter((name) => context[name] === null);
  const doubtful = Object.keys(context).filter((name) => looksSecret(name, context[name]));
  const sentences = [
    lacking.length > 0 &&
      t`The case has no value for: ${lacking.join(', ')}. Secrets are not stored, so write test values in place of null.`,
    doubtful.length > 0 &&
      t`These context values look like secrets, and are written to the cases file: ${doubtful.join(', ')}. Replace them there before you commit it.`,
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}
