import { UserError } from '../../../base/errors';
import { readTextFile } from '../../../base/files/text-file';
import { t } from '../../../base/l10n';
import { textOf } from '../../sql/tokens';
import type { Builds } from '../builds/builds';
import { Connection, sqliteErrorText } from '../connection';
import { withFixedClock } from '../copy/clock';
import { splitStatements } from '../dialect/tokenizer';

const maxScriptBytes = 64 * 2 ** 20;

/** The bytes of the database that a script makes. As in the sqlite3 shell, foreign keys are off unless it says so. */
export async function runSetupScript(
  builds: Builds,
  path: string,
  { bytes: start, now }: { bytes?: Uint8Array; now?: string } = {},
): Promise<Buffer> {
  const script = await readTextFile(path, 'setup script', maxScriptBytes);
  const failure = (offset: number, message: string): UserError => {
    const lines = script.slice(0, offset).split('\n');
    return new UserError(`${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: ${message}`);
  };
  const connection = new Connection(await builds.choose(start, [script]), start);
  try {
    connection.exec('PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF');
    // What stands in for a secret in a case's data need not meet its column's CHECK.
    if (start) connection.exec('PRAGMA ignore_check_constraints = ON');
    for (const tokens of splitStatements(script)) {
      const sql = textOf(script, tokens);
      try {
        withFixedClock(now, () => connection.exec(sql));
      } catch (error) {
        const advice = sql.startsWith('.')
          ? t`Remove this line: only the sqlite3 shell knows dot commands.`
          : t`Correct this statement of the script.`;
        throw failure(tokens[0]?.offset ?? 0, `${sqliteErrorText(error).replace(/\.$/, '')}. ${advice}`);
      }
    }
    const end = script.trimEnd().length;
    if (isInTransaction(connection)) throw failure(end, t`The setup script ends inside a transaction. Add COMMIT.`);
    if (connection.number('SELECT count(*) FROM main.sqlite_schema') === 0) {
      throw failure(end, t`The setup script creates no table. Add a CREATE TABLE statement.`);
    }
    const bytes = connection.export();
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  } finally {
    connection.close();
  }
}

function isInTransaction(connection: Connection): boolean {
  try {
    connection.exec('BEGIN; COMMIT');
    return false;
  } catch {
    return true;
  }
}
