import type { DataState } from '../../../core/log/data-state';
import { type Cell, type Changes, type Journal, maxChangeMegabytes } from '../../../core/log/rows';
import { tooManyChanges } from '../../sql/job-statements';
import { type Catalog, ownSchema, type Relation } from '../catalog/catalog';
import type { Session } from '../connection/session';
import { cellOf, fieldsOfRow, type Text } from '../values';
import { netRows, type Write } from './net-rows';

interface Logged extends Write {
  relation: Relation;
  cause: Text;
}

/** A step that is too large is refused before it is read into memory. */
const isTooLarge = `(SELECT coalesce(sum(octet_length(concat(old, new))), 0) > ${maxChangeMegabytes * 2 ** 20} FROM ${ownSchema}.log)`;

/** What the log holds, as a step that follows `state`. Undefined when the rows are as they were. */
export async function readChanges(session: Session, catalog: Catalog, state: DataState): Promise<Changes | undefined> {
  const [size, log, moved] = await session.batch(`
    SELECT ${isTooLarge};
    SELECT relation, cause, old, new FROM ${ownSchema}.log WHERE NOT ${isTooLarge} ORDER BY id;
    SELECT name, last, is_called, last_now, is_called_now FROM ${ownSchema}.moved_sequences ORDER BY name`);
  if (size?.rows[0]?.[0] === 't') {
    throw tooManyChanges();
  }
  const logged = (log?.rows ?? []).flatMap((row) => loggedRow(catalog, row));
  const byTable = [...new Set(logged.map(({ relation }) => relation))].map(
    (relation) => [relation, logged.filter((each) => each.relation === relation)] as const,
  );
  const tables = byTable
    .map(([relation, writes]) => netRows(relation, writes, state))
    .filter(({ rows }) => rows.length > 0);
  if (tables.length === 0) return undefined;
  const journal: Journal = {
    direct: logged.flatMap(({ relation, cause, ...write }) =>
      cause === 'direct' ? { table: relation.name, ...write } : [],
    ),
    counts: byTable.map(([{ name }, writes]) => ({
      table: name,
      inserted: writes.filter(({ before }) => !before).length,
      updated: writes.filter(({ before, after }) => before && after).length,
      deleted: writes.filter(({ after }) => !after).length,
    })),
    sequences: (moved?.rows ?? []).map(([name, last, isCalled, lastNow, isCalledNow]) => ({
      name: String(name),
      before: { last: String(last), isCalled: isCalled === 't' },
      after: { last: String(lastNow), isCalled: isCalledNow === 't' },
    })),
    truncated: byTable.flatMap(([{ name }, writes]) => (writes.some(({ cause }) => cause === 'truncate') ? name : [])),
  };
  return { tables, journal };
}

/** A partition's row is credited to its table, whose columns can stand in another order. */
function loggedRow(catalog: Catalog, [oid, cause = null, old, now]: Text[]): Logged[] {
  const written = catalog.withOid(Number(oid));
  const relation = written?.root ? catalog.withOid(written.root) : written;
  if (!written || !relation) return [];
  const cellsOf = (row: string): Cell[] => {
    const fields = fieldsOfRow(row);
    return relation.columns.map(({ name, typeOid }, at) => {
      const place = written === relation ? at : written.columns.findIndex((column) => column.name === name);
      return cellOf(fields[place] ?? null, typeOid);
    });
  };
  return [{ relation, cause, ...(old && { before: cellsOf(old) }), ...(now && { after: cellsOf(now) }) }];
}
