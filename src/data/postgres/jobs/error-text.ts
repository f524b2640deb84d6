import type { DatabaseError } from 'pg';
import { t } from '../../../base/l10n';

/**
 * The server's message, with its hint or with advice. The DETAIL is left out, since it quotes whole rows and keys, and
 * so the values of hidden columns.
 */
export function errorText(error: DatabaseError): string {
  const advice = adviceFor(error);
  return advice ? `${error.message.replace(/\.$/, '')}. ${advice}` : error.message;
}

function adviceFor({ code, hint, routine = '' }: DatabaseError): string | undefined {
  if (code === '25006')
    return t`Only reading is allowed here. If this tool is meant to write, its author can say so by putting LOCK table_name IN ROW EXCLUSIVE MODE first in its list of statements.`;
  if (code === '55000' && /^(currval|lastval)/.test(routine))
    return t`It knows only the earlier statements of one list, and each query of a tool in code stands alone. Get the id with INSERT … RETURNING.`;
  if (code === '53100') return t`The disk is full. Make room, for example with "spotter prune".`;
  if (code === '2D000') return t`A tool's statements run as one transaction, so a procedure cannot commit in it.`;
  if (routine === 'aclcheck_error') return t`Its owner can GRANT this to the role that Spotter connects as.`;
  // For a missing column, `explainSqlError` suggests more than the server does.
  return code === '42703' ? undefined : hint;
}
