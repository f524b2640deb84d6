import { UserError } from './errors';
import { formatNumber, t } from './l10n';

export const maxQuestionLength = 1_000_000;

export function questionTooLong(): UserError {
  return new UserError(t`The question is longer than ${formatNumber(maxQuestionLength)} characters. Shorten it.`);
}
