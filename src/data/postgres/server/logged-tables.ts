import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Session } from '../connection/session';

const unlogged = `SELECT oid::regclass AS name FROM pg_class WHERE relkind = 'r' AND relpersistence = 'u'`;

/** A table can change only after those that it refers to, so each round takes the ones that can. */
const change = `DO $$ DECLARE each record; changed boolean := true; BEGIN
  WHILE changed LOOP
    changed := false;
    FOR each IN ${unlogged} LOOP
      BEGIN
        EXECUTE format('ALTER TABLE %s SET LOGGED', each.name);
        changed := true;
      EXCEPTION WHEN invalid_table_definition THEN END;
    END LOOP;
  END LOOP;
END $$`;

/** A server that recovers from a crash empties its unlogged tables, and says nothing. */
export async function makeTablesLogged(session: Session): Promise<void> {
  const [, left] = await session.batch(`${change}; ${unlogged}`);
  const names = left?.rows.join(', ');
  if (names)
    throw new UserError(
      () =>
        t`The unlogged tables ${names} refer to each other in a circle, so a copy could lose their rows unnoticed. Make them logged, or keep to tools that only read.`,
    );
}
