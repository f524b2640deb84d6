import { t } from '../core/l10n';
import { looksSecret } from '../core/secret-values';
import type { CaseEntry } from './case';

/** Names the context values of a case that look like secrets, if it has any. */
export function secretWarning({ context = {} }: CaseEntry): string | undefined {
  const names = Object.keys(context).filter((name) => looksSecret(name, context[name]));
  if (names.length === 0) return undefined;
  return t`These context values look like secrets, and are written to the cases file: ${names.join(', ')}. Replace them there before you commit it.`;
}
