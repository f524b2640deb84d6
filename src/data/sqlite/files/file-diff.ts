import type { Cell, Changes, TableChanges } from '../../../core/log/rows';
import { quoteIdentifier } from '../../sql/tokens';
import type { Connection } from '../connection';
import { pairRows } from '../copy/capture';
import { findRows, selectMany } from '../copy/row-sets';
import { diffSchemas, isInternal, readSchema, sequenceTable } from '../schema/schema';
import { matching, readAnyShape, readShape, type TableShape } from '../schema/table-shape';
import { readVirtualTables } from '../schema/virtual-tables';
import { identityOf } from '../values';

export interface FileDiff {
  /** The storage of virtual tables is among them. */
  tables: TableChanges[];
  schema: NonNullable<Changes['schema']>;
  unlisted: Set<string>;
  /** Something differs that row changes cannot replay. */
  needsSnapshot: boolean;
}

const settingsQuery = 'SELECT * FROM pragma_user_version, pragma_application_id';

/** Compares two whole databases. `after` is of no further use. */
export function diffDatabases(before: Connection, after: Connection): FileDiff {
  const [oldSchema, newSchema] = [readSchema(before), readSchema(after)];
  const schema = diffSchemas(oldSchema, newSchema);
  const [oldSettings, newSettings] = [before, after].map((each) => [each.encoding, ...each.all(settingsQuery).flat()]);
  const diff: FileDiff = {
    tables: [],
    schema,
    unlisted: new Set(),
    needsSnapshot:
      schema.length > 0 || oldSchema.length !== newSchema.length || identityOf(oldSettings) !== identityOf(newSettings),
  };
  // Databases in different encodings cannot be attached to each other.
  if (before.encoding !== after.encoding) return diff;
  attachAsFormer(before, after);
  const virtual = readVirtualTables(after);
  const oldTables = new Set(oldSchema.filter(({ type }) => type === 'table').map(({ name }) => name));
  for (const { type, name, rootPage } of newSchema) {
    if (type !== 'table' || rootPage === 0 || !oldTables.has(name)) continue;
    if (schema.some((object) => object.type === 'table' && object.name === name)) continue;
    const owner = virtual.find(({ storage }) => storage.includes(name));
    const isListed = owner?.isFollowed ?? (!isInternal(name) || name === sequenceTable);
    try {
      const shape = readShape(after, name);
      const keys = shape ? findChangedKeys(after, shape) : [];
      if (!shape || !isListed) {
        const differs = shape ? keys.length > 0 : differsInOrder(before, after, name);
        if (differs) diff.unlisted.add(owner?.name ?? name);
        diff.needsSnapshot ||= differs;
      } else if (keys.length > 0) {
        diff.tables.push(readChanges(before, after, shape, keys));
        checkReplayable(after, shape);
      }
    } catch (error) {
      if (!/no such (collation|function|module)|unknown function|no query solution/.test(String(error))) throw error;
      diff.needsSnapshot = true;
    }
  }
  for (const { name, storage, rowTable } of virtual) {
    const isWritten = diff.tables.some(({ table }) => storage.includes(table));
    const shape = rowTable && isWritten && !schema.some((object) => object.name === name) && readAnyShape(after, name);
    const keys = shape ? findChangedKeys(after, shape) : [];
    if (shape && keys.length > 0) diff.tables.push(readChanges(before, after, shape, keys));
  }
  return diff;
}

/** Both live in one in-memory file system, so SQLite can join them without a value passing through JavaScript. */
export function attachAsFormer(before: Connection, after: Connection): void {
  after.all('ATTACH ? AS former', [before.file]);
}

/** Conditions on two rows of a table, which a query calls `one` and `other`. */
export function rowTests(shape: TableShape): { keyOfOne: string[]; sameKey: string; sameRow: string } {
  const keyOfOne = shape.key.terms.map(({ sql }) => `one.${sql}`);
  const sameKey = matching(shape.key, keyOfOne);
  // The plus keeps SQLite from trying a column's index, whose collation it may lack.
  const sameValues = shape.columns
    .filter(({ generated }) => !generated)
    .map(({ name }) => quoteIdentifier(name))
    .map((name) => `(+other.${name} IS +one.${name} COLLATE BINARY AND typeof(other.${name}) = typeof(one.${name}))`);
  // A list, since a chain of ANDs over a wide table would pass SQLite's limit on depth.
  return { keyOfOne, sameKey, sameRow: `${sameKey} AND 0 NOT IN (${sameValues.join()})` };
}

function findChangedKeys(after: Connection, shape: TableShape): Cell[][] {
  const [now, then] = [shape.quoted, `former.${quoteIdentifier(shape.name)}`];
  const { keyOfOne, sameKey, sameRow } = rowTests(shape);
  const unmatched = (one: string, other: string, test: string): Cell[][] =>
    selectMany(after, keyOfOne, {
      sql: `FROM ${one} AS one WHERE NOT EXISTS (SELECT 1 FROM ${other} AS other WHERE ${test})`,
      values: [],
    });
  return [...unmatched(then, now, sameKey), ...unmatched(now, then, sameRow)];
}

function readChanges(before: Connection, after: Connection, shape: TableShape, keys: Cell[][]): TableChanges {
  const rows = pairRows(findRows(before, shape, keys), findRows(after, shape, keys));
  return { table: shape.name, columns: shape.columns.map(({ name }) => name), rows };
}

/** Throws when an index or a generated column needs what sql.js lacks. Replay skips triggers and CHECKs. */
function checkReplayable(after: Connection, shape: TableShape): void {
  after.withStatement(`REINDEX ${shape.quoted}`, () => undefined);
  if (shape.columns.some(({ generated }) => generated)) {
    after.withStatement(`INSERT INTO ${shape.quoted} DEFAULT VALUES`, () => undefined);
  }
}

/** For a table whose rowid has no name left. */
function differsInOrder(before: Connection, after: Connection, table: string): boolean {
  const query = `SELECT * FROM main.${quoteIdentifier(table)} NOT INDEXED`;
  return JSON.stringify(before.all(query)) !== JSON.stringify(after.all(query));
}
