import { quoteIdentifier } from '../../sql/tokens';
import { ownRowsOf, type Relation, storedColumns } from '../catalog/catalog';
import type { Session } from '../connection/session';
import { quoteLiteral, type Text } from '../values';

const rowsPerStatement = 500;

/** By column: a query that gives the text `new` to write in place of each text `old`. */
export type Replacements = Map<string, string>;

/** The table's rows, in its own columns, with some values replaced. */
export function rowsQuery(relation: Relation, replacements: Replacements): string {
  const joins: string[] = [];
  const values = relation.columns.map(({ name, type }, at) => {
    const [column, pairs] = [quoteIdentifier(name), replacements.get(name)];
    if (!pairs) return `given.${column}`;
    joins.push(`LEFT JOIN (${pairs}) pairs${at} ON pairs${at}.old = given.${column}::text COLLATE "C"`);
    return `CASE WHEN pairs${at}.old IS NULL THEN given.${column} ELSE pairs${at}.new::${type} END AS ${column}`;
  });
  return `SELECT ${values.join()} FROM ${ownRowsOf(relation)} given ${joins.join(' ')}`;
}

/** INSERT statements with a row on each line, in an order that depends on the values alone. It needs a transaction. */
export async function* insertsOf(session: Session, relation: Relation, rows: string): AsyncGenerator<string> {
  const columns = storedColumns(relation);
  const order = relation.key.map((name) => `found.${quoteIdentifier(name)}`).join() || 'ROW(found.*)::text COLLATE "C"';
  const head = `INSERT INTO ${relation.qualified} (${columns.join(', ')}) OVERRIDING SYSTEM VALUE VALUES`;
  await session.query(`DECLARE dumped CURSOR FOR SELECT ${columns.join()} FROM (${rows}) found ORDER BY ${order}`);
  for (;;) {
    const { rows: some } = await session.query(`FETCH ${rowsPerStatement} FROM dumped`);
    if (some.length === 0) break;
    yield columns.length === 0
      ? `INSERT INTO ${relation.qualified} DEFAULT VALUES;\n`.repeat(some.length)
      : `${head}\n${some.map((row) => `  (${row.map(literalOf).join(', ')})`).join(',\n')};\n\n`;
  }
  await session.query('CLOSE dumped');
}

/** Line breaks are escaped, since git can change those of a file. */
export function literalOf(text: Text): string {
  if (text === null) return 'NULL';
  const quoted = quoteLiteral(text).replaceAll('\n', '\\n').replaceAll('\r', '\\r');
  return quoted.includes('\\') ? quoted : quoted.slice(1);
}
