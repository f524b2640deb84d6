import { UserError } from '../../../base/errors';
import { own } from '../../../base/json';
import { t } from '../../../base/l10n';
import { hiddenMark, wholeWordPattern } from '../../../base/secrets';
import type { Reach } from '../../../core/ports/engine';
import { nameOf, quoteIdentifier } from '../../sql/tokens';
import { type Column, ownRowsOf, type Relation } from '../catalog/catalog';
import { isServerError } from '../connection/errors';
import type { Session } from '../connection/session';
import { tokenize } from '../dialect/tokenizer';
import { quoteLiteral } from '../values';
import { type Replacements, rowsQuery } from './rows';

interface Place {
  relation: Relation;
  column: Column;
}

/** By table, what replaces the values of its secret columns. Distinct values get distinct stand-ins. */
export async function standInsFor(
  session: Session,
  tables: Relation[],
  { hidden, known }: Reach,
): Promise<Map<Relation, Replacements>> {
  const found = new Map(tables.map((relation): [Relation, Replacements] => [relation, new Map()]));
  const places = tables.flatMap((relation) => relation.columns.map((column) => ({ relation, column })));
  for (const place of places) {
    const { relation, column } = place;
    if (!own(hidden, relation.name)?.includes(column.name) || column.isGenerated) continue;
    if (found.get(relation)?.has(column.name) || !(await canHoldSecret(session, column))) continue;
    const group = joinedTo(place, places);
    if (!(await chooseStandIns(session, group, known, found))) {
      const name = `${relation.name}.${column.name}`;
      throw new UserError(
        () =>
          t`${name} is named like a secret, and no stand-in for its values meets its type and constraints. Write the case with a script of your own as its "data", or with none.`,
      );
    }
  }
  return found;
}

async function canHoldSecret(session: Session, { typeOid }: Column): Promise<boolean> {
  const { rows } = await session.query(`SELECT FROM pg_type WHERE oid = ${typeOid} AND typcategory IN ('B', 'E')`);
  return rows.length === 0;
}

/** The columns that foreign keys join to this one hold the same values, and need the same stand-ins. */
function joinedTo(first: Place, places: Place[]): Place[] {
  const refers = (from: Place, to: Place): boolean =>
    from.relation.foreignKeys.some(
      ({ table, columns, references }) =>
        table === to.relation.oid && references[columns.indexOf(from.column.name)] === to.column.name,
    );
  const group = new Set([first]);
  for (const one of group) for (const other of places) if (refers(one, other) || refers(other, one)) group.add(other);
  return [...group];
}

/** Tries each form of stand-in until one fits. False if none does. */
async function chooseStandIns(
  session: Session,
  group: Place[],
  known: string,
  found: Map<Relation, Replacements>,
): Promise<boolean> {
  const values = `SELECT DISTINCT old FROM (${group.map(textsIn).join(' UNION ALL ')}) texts(old) WHERE old <> ''`;
  const { rows } = await session.query(`${values} AND strpos($1, old) > 0`, [known.replaceAll('\0', ' ')]);
  const kept = rows.flatMap(([text]) => (text && wholeWordPattern(text).test(known) ? quoteLiteral(text) : []));
  const numbered = `SELECT old, row_number() OVER (ORDER BY old) AS n FROM (${values}) secrets
    WHERE old <> ALL (ARRAY[${kept.join()}]::text[])`;
  const checks = await Promise.all(group.map((place) => checksOn(session, place)));
  for (const form of formsFor(checks.flat())) {
    const pairs = `SELECT old, (${form})::text AS new FROM (${numbered}) numbered`;
    for (const { relation, column } of group) found.get(relation)?.set(column.name, pairs);
    const tests = group.map((place, at) => fitsQuery(place, checks[at] ?? [], found.get(place.relation) ?? new Map()));
    if (await holds(session, tests.join(' AND '))) return true;
  }
  return false;
}

function textsIn({ relation, column }: Place): string {
  return `SELECT ${quoteIdentifier(column.name)}::text COLLATE "C" FROM ${ownRowsOf(relation)}`;
}

/** The CHECK conditions of the column. Those of its domain only suggest a form, since the cast tests them. */
function checksOn(session: Session, { relation, column }: Place): Promise<Check[]> {
  return session.objects<Check>(
    `SELECT pg_get_expr(conbin, conrelid) AS condition, conrelid <> 0 AS "isOfTable" FROM pg_attribute, pg_constraint
    WHERE attrelid = ${relation.oid} AND attname = $1 AND contype = 'c'
      AND (conrelid = attrelid AND attnum = ANY (conkey) OR contypid = atttypid) ORDER BY conname`,
    [column.name],
  );
}

interface Check {
  condition: string;
  isOfTable: boolean;
}

/** Expressions of `n`, a value's number, and of its length. The first say what they are, and the later only fit. */
function formsFor(checks: Check[]): string[] {
  const mark = `${quoteLiteral(`${hiddenMark} -`)} || n`;
  // A pattern such as 'sk_%' or '^\$2b\$' says how every value begins.
  const prefixes = checks
    .flatMap(({ condition }) => tokenize(condition).filter(({ kind }) => kind === 'string'))
    .map((token) => /^\^?((?:\\[\W_]|[^\\%[(.*+?|{])*)/.exec(nameOf(token))?.[1]?.replace(/\\(.)/g, '$1') ?? '');
  const ofSameLength = [...new Set(['', ...prefixes, '\\x'])].flatMap((prefix) =>
    ['0', '9', 'x'].map(
      (fill) => `${quoteLiteral(prefix)} || lpad(n::text, length(old) - ${prefix.length}, '${fill}')`,
    ),
  );
  return [
    mark,
    `to_json(${mark})`,
    `json_build_object('hidden', n)`,
    `ARRAY[${mark}]`,
    '-n',
    'ARRAY[-n]',
    `date '2000-01-01' + n::int`,
    ...ofSameLength,
    `lpad(n::text, 32, '0')`,
    'n',
    'NULL',
  ];
}

/** Whether the stand-ins keep the column's values apart, and meet its conditions. A cast that fails raises an error. */
function fitsQuery({ relation, column }: Place, checks: Check[], replacements: Replacements): string {
  const name = quoteIdentifier(column.name);
  const conditions = checks.flatMap(({ condition, isOfTable }) => (isOfTable ? `(${condition}) IS NOT FALSE` : []));
  const distinct = `count(DISTINCT ${name}::text COLLATE "C")`;
  const isApart = `${distinct} = (SELECT ${distinct} FROM ${ownRowsOf(relation)})`;
  const isEmptied = column.notNull ? 'false' : `count(${name}) = 0`;
  return `(SELECT (${isApart} OR ${isEmptied}) AND coalesce(bool_and(${conditions.join(' AND ') || 'true'}), true)
    FROM (${rowsQuery(relation, replacements)}) replaced)`;
}

async function holds(session: Session, condition: string): Promise<boolean> {
  await session.batch('SAVEPOINT trial');
  const result = await session.query(`SELECT ${condition}`).catch((error: unknown) => {
    // Bad data, and a domain's constraint.
    if (!isServerError(error) || !/^2[23]/.test(error.code ?? '')) throw error;
  });
  await session.batch('ROLLBACK TO trial; RELEASE trial');
  return result?.rows[0]?.[0] === 't';
}
