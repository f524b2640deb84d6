import { UserError } from '../base/errors';
import { formatNumber, t } from '../base/l10n';

export const maxQuestionLength = 1_000_000;

export function questionTooLong(): UserError {
  return new UserError(t`The question is longer than ${formatNumber(maxQuestionLength)} characters. Shorten it.`);
}
