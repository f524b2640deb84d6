import { codeOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { TableChanges } from '../../../core/log/rows';
import { quoteIdentifier } from '../../sql/tokens';
import { type Catalog, ownRowsOf, type Relation, storedColumns } from '../catalog/catalog';
import type { Session } from '../connection/session';
import { rowText } from '../values';

const brokenCheck = ['23502', '23514'];

/** Deletes the old rows and inserts the new. The transaction must be in replica mode, so that nothing else happens. */
export async function replaceRows(session: Session, catalog: Catalog, tables: TableChanges[]): Promise<void> {
  await session.batch('SAVEPOINT replacing');
  try {
    await deleteAndInsert(session, catalog, tables);
  } catch (error) {
    if (!brokenCheck.includes(codeOf(error) ?? '')) throw error;
    await session.batch('ROLLBACK TO replacing');
    await withoutUnprovenChecks(session, () => deleteAndInsert(session, catalog, tables));
  }
}

async function deleteAndInsert(session: Session, catalog: Catalog, tables: TableChanges[]): Promise<void> {
  for (const { table, rows } of tables) {
    const relation = catalog.require(table);
    const gone = rows.flatMap(({ before }) => (before ? rowText(before) : []));
    const come = rows.flatMap(({ after }) => (after ? rowText(after) : []));
    if (gone.length > 0 && (await session.query(deletion(relation), [gone])).count !== gone.length) {
      throw new UserError(
        () =>
          t`The copy of ${table} lacks rows that this branch had, so something else has changed it. Take a new copy, and start a new conversation.`,
      );
    }
    if (come.length > 0) await session.query(insertion(relation), [come]);
  }
}

/** Replica mode leaves checks on, and a row that is put back can be older than a check that is NOT VALID. */
async function withoutUnprovenChecks(session: Session, work: () => Promise<void>): Promise<void> {
  const { rows } = await session.query(`
    SELECT format('ALTER %s DROP CONSTRAINT %I', owner, conname),
      format('ALTER %s ADD CONSTRAINT %I %s', owner, conname, pg_get_constraintdef(oid))
    FROM pg_constraint, coalesce('TABLE ' || nullif(conrelid, 0)::regclass, 'DOMAIN ' || contypid::regtype) owner
    WHERE contype IN ('c', 'n') AND NOT convalidated AND conislocal`);
  for (const [drop] of rows) await session.query(String(drop));
  await work();
  for (const [, add] of rows) await session.query(String(add));
}

function givenRows({ qualified }: Relation): string {
  return `unnest($1::text[]::${qualified}[]) given`;
}

function deletion(relation: Relation): string {
  const table = `${ownRowsOf(relation)} kept`;
  const matches = relation.key.map(quoteIdentifier).map((name) => `kept.${name} = given.${name}`);
  if (matches.length > 0) return `DELETE FROM ${table} USING ${givenRows(relation)} WHERE ${matches.join(' AND ')}`;
  // Rows are compared as text, since not every type has an equality.
  const textOf = (alias: string): string => `ROW(${storedColumns(relation).map((name) => `${alias}.${name}`)})::text`;
  return `DELETE FROM ${table} WHERE (tableoid, ctid) IN (
    SELECT part, place FROM (
      SELECT kept.tableoid AS part, kept.ctid AS place, wanted.count, row_number() OVER (PARTITION BY wanted.text) AS number
      FROM ${table} JOIN (SELECT ${textOf('given')} AS text, count(*) FROM ${givenRows(relation)} GROUP BY 1) wanted
        ON ${textOf('kept')} = wanted.text) equals
    WHERE number <= count)`;
}

function insertion(relation: Relation): string {
  const columns = storedColumns(relation).join();
  return `INSERT INTO ${relation.qualified} (${columns}) OVERRIDING SYSTEM VALUE SELECT ${columns} FROM ${givenRows(relation)}`;
}
