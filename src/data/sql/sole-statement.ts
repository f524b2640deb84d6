import { UserError } from '../../base/errors';
import { t } from '../../base/l10n';
import type { SqlToken } from './tokens';

export function soleStatement([tokens, ...others]: SqlToken[][]): SqlToken[] {
  if (!tokens) throw new UserError(() => t`The SQL is empty. Write one statement.`);
  if (others.length > 0) {
    throw new UserError(
      () => t`The SQL holds ${others.length + 1} statements. Give one at a time, or a list with one in each item.`,
    );
  }
  return tokens;
}
