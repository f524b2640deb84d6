import { t } from '../core/l10n';

/** Names the secrets that a conversation was given and its case cannot have, if there are any. */
export function secretWarning({ lacking }: { lacking: string[] }): string | undefined {
  if (lacking.length === 0) return undefined;
  return t`Secrets are not stored, so the case lacks the values that you gave for: ${lacking.join(', ')}. Add test values under its context.`;
}
