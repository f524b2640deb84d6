import { UserError } from '../base/errors';
import { formatNumber, t } from '../base/l10n';
import type { Command } from './commands';

export const maxQuestionLength = 1_000_000;

export function questionTooLong(): UserError {
  return new UserError(t`The question is longer than ${formatNumber(maxQuestionLength)} characters. Shorten it.`);
}

export function checkQuestion(command: Command): void {
  const words = command.kind === 'ask' ? command.text : command.kind === 'rerun' ? command.question : undefined;
  if (words?.trim() === '') throw new UserError(t`The question is empty. Write what you want to ask.`);
  if (words && words.length > maxQuestionLength) throw questionTooLong();
}
