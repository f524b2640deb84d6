import { codeOf } from '../../../base/errors';
import type { Connection } from '../connection';

/**
 * Rolls back, and throws if a commit would have failed on a deferred foreign key.
 *
 * SQLite checks those keys only in COMMIT, and `foreign_key_check` reads whole tables and blames old violations too.
 * So this asks for a commit that cannot succeed: one scratch file is attached twice, read under one name and written
 * under the other. COMMIT checks the keys first, then finds that file locked before it has written anything.
 */
export function rollBackCheckingKeys(connection: Connection): void {
  connection.exec("ATTACH 'commit-blocker' AS blocker_reader; ATTACH 'commit-blocker' AS blocker_writer");
  try {
    connection.exec('SELECT * FROM blocker_reader.sqlite_schema; PRAGMA blocker_writer.user_version = 1; COMMIT');
    throw new Error('A commit that was meant to fail succeeded.');
  } catch (error) {
    if (codeOf(error) !== 'SQLITE_BUSY') throw error;
  } finally {
    connection.rollBack();
    connection.exec('DETACH blocker_reader; DETACH blocker_writer');
  }
}
