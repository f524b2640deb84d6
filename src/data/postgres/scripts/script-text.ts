import type { Reach } from '../../../core/ports/engine';
import type { OpenState } from '../branch/states';
import { ownSchema, type Relation } from '../catalog/catalog';
import type { Session } from '../connection/session';
import type { Copy } from '../snapshots/snapshots';
import { factsOf } from '../snapshots/source/settings';
import { closing, openingFor, settings } from './frame';
import { reachedAmong, withoutChecksOfEmptied } from './reach';
import { insertsOf, literalOf, rowsQuery } from './rows';
import { type DumpEntry, dumpSection } from './schema-dump';
import { standInsFor } from './stand-ins';

/** The script of the state that the copy is held at, piece by piece. It depends on the schema and the rows alone. */
export async function* scriptText(open: OpenState, copy: Copy, reach: Reach | undefined): AsyncGenerator<string> {
  const { session } = open;
  const [before, after] = await Promise.all([dumpSection(copy, 'pre-data'), dumpSection(copy, 'post-data')]);
  await session.batch('BEGIN');
  const setUp = await settingsOf(session);
  const { locale } = await factsOf(session);
  const tables = await storedTables(open);
  const kept = reach?.statements ? await reachedAmong(open, tables, reach.statements) : tables;
  // A policy that would hide rows is then an error.
  await session.batch('SET LOCAL row_security = off');
  const standIns = reach && (await standInsFor(session, kept, reach));
  yield `${openingFor(locale)}${setUp}\n${textOf(before)}`;
  for (const table of kept) yield* insertsOf(session, table, rowsQuery(table, standIns?.get(table) ?? new Map()));
  yield await sequencePositions(session);
  yield textOf(await withoutChecksOfEmptied(open, after, kept));
  yield closing;
}

function textOf(entries: DumpEntry[]): string {
  return entries.map(({ sql }) => `${sql}\n\n`).join('');
}

/** The path lists only schemas that exist, since a copy's also has the name of the source's role. */
async function settingsOf(session: Session): Promise<string> {
  const { rows } = await session.query(
    `SELECT name, CASE name WHEN 'search_path' THEN array_to_string(ARRAY(SELECT quote_ident(unnest(current_schemas(false)))), ', ')
      ELSE current_setting(name) END FROM unnest($1::text[]) name`,
    [settings],
  );
  return rows.map((row) => `SELECT pg_catalog.set_config(${row.map(literalOf).join(', ')}, false);\n`).join('');
}

/** A partition's rows are written through its table, and an extension fills its own tables. */
async function storedTables({ session, catalog }: OpenState): Promise<Relation[]> {
  const { rows } = await session.query(
    `SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e'`,
  );
  const ofExtensions = new Set(rows.map(([oid]) => Number(oid)));
  return (await catalog()).relations
    .filter(({ oid, kind, root }) => /^(table|partitioned)$/.test(kind) && root === null && !ofExtensions.has(oid))
    .sort((one, other) => (one.qualified < other.qualified ? -1 : 1));
}

async function sequencePositions(session: Session): Promise<string> {
  const { rows } = await session.query(
    `SELECT format(E'SELECT pg_catalog.setval(%L, %s, %s);\\n', name, last, is_called::text)
    FROM ${ownSchema}.sequences ORDER BY name COLLATE "C"`,
  );
  return rows.join('');
}
