import { own } from '../../../base/json';
import { hiddenMark } from '../../../base/secrets';
import type { HeldTables, HiddenColumns } from '../../../core/ports/engine';
import type { TableInfo } from '../../../core/ports/table-info';
import { whereOf } from '../../sql/held-tables';
import { keywordOf, nameOf, quoteIdentifier, replaceTokens, type SqlToken, sameName, textOf } from '../../sql/tokens';
import { parametersOf, tokenize } from '../dialect/tokenizer';
import { withoutMain } from './without-main';

/** The ways to make a temporary object that takes a listed table's name. Exported projects run them too. */
export interface StandIn {
  name: string;
  /** An empty table with the same columns. */
  empty: string;
  /** A view, for a plain query and for any other. An FTS table has neither, since a view cannot MATCH. */
  plain?: string;
  fenced?: string;
  /** Copies the rows into the empty table. Unlike a view, that has a rowid. */
  fill?: string;
}

interface StandIns {
  /** The tables that are read as they are. */
  whole: string[];
  standIns: StandIn[];
  /** A view can have no parameter, so this binds the rules' values into a table. */
  context?: string;
}

interface Defined extends TableInfo {
  /** Its CREATE statement. */
  sql: string;
  /** Its rule as a WHERE clause, or nothing. */
  where: string;
  /** Its hidden columns. */
  secret: string[];
}

const contextTable = 'temp."spotter context"';
/** SQLite neither merges a query that has an OFFSET into another, nor moves a condition into it. */
const fence = 'LIMIT -1 OFFSET 0';

export function standInsFor(
  all: TableInfo[],
  schema: { type: string; name: string; sql: string | null }[],
  held: HeldTables,
  hidden: HiddenColumns = {},
): StandIns {
  const rules = Object.values(held).filter((rule) => rule !== true);
  const names = [...new Set(rules.flatMap(parametersOf).map(({ text }) => text))];
  // The plus keeps the value from having a column's affinity, as a parameter has none.
  const withValues = (rule: string): string =>
    replaceTokens(rule, parametersOf(rule), ({ text }) => `(SELECT +value${names.indexOf(text)} FROM ${contextTable})`);
  const tables = all.map((table): Defined => {
    const rule = own(held, table.name) ?? true;
    return {
      ...table,
      sql: schema.find(({ type, name }) => type !== 'trigger' && name === table.name)?.sql ?? '',
      where: whereOf(rule === true || withValues(withMain(rule, all))),
      secret: (table.kind !== 'view' && own(hidden, table.name)) || [],
    };
  });
  const found: StandIns = { whole: [], standIns: [] };
  for (const table of tables.filter(({ name }) => Object.hasOwn(held, name))) {
    if (table.kind !== 'view' && !table.where && table.secret.length === 0) found.whole.push(table.name);
    else found.standIns.push(standInFor(table, sourceOf(table, tables)));
  }
  const values = names.map((name, at) => `${name} AS value${at}`);
  return names.length > 0 ? { ...found, context: `CREATE TABLE ${contextTable} AS SELECT ${values}` } : found;
}

function standInFor(table: Defined, source: string): StandIn {
  const { name, kind, sql, where } = table;
  const temporary = `temp.${quoteIdentifier(name)}`;
  const columns = table.columns.map((column) => quoteIdentifier(column.name));
  const shown = shownColumns(table);
  const fill = `INSERT INTO ${temporary} (_rowid_, ${columns}) SELECT _rowid_, ${shown} FROM ${source}${where}`;
  const tokens = tokenize(sql);
  const parts = partsOf(tokens);
  const module = tokens[tokens.findIndex((token) => keywordOf(token) === 'USING') + 1];
  if (kind === 'virtual' && module && /^fts\d$/i.test(nameOf(module))) {
    // The copy holds its own text.
    const kept = parts.filter(([first, next]) => !(/^content/i.test(first?.text ?? '') && next?.text === '='));
    const using = `${module.text}(${kept.map((part) => textOf(sql, part))})`;
    return { name, empty: `CREATE VIRTUAL TABLE ${temporary} USING ${using}`, fill };
  }
  const definitions = table.columns.map(({ type }, at) => {
    const words = kind === 'table' ? (parts[at] ?? []) : [];
    const collation = words.find((_, each) => keywordOf(words[each - 1]) === 'COLLATE')?.text ?? 'BINARY';
    return `${columns[at]} ${quoteIdentifier(/^(ANY)?$/i.test(type) ? 'BLOB' : type)} COLLATE ${collation}`;
  });
  const plain = `CREATE VIEW ${temporary} AS SELECT ${shown} FROM ${source}${where}`;
  const fenced = `${plain} ${fence}`;
  const hasRowid = kind !== 'view' && !/\bWITHOUT\s+ROWID\b[^)]*$/i.test(sql);
  return {
    name,
    empty: `CREATE TABLE ${temporary} (${definitions})`,
    // A view's own expressions could fail on a row that the rule leaves out.
    plain: kind === 'view' && where ? fenced : plain,
    fenced: kind === 'view' || where ? fenced : plain,
    ...(hasRowid && { fill }),
  };
}

function shownColumns({ columns, secret }: Defined): string {
  return columns
    .map(({ name }) => `${secret.includes(name) ? `'${hiddenMark}' AS ` : ''}${quoteIdentifier(name)}`)
    .join();
}

/**
 * A view that leads to a hidden column or to a rule is written out, with WITH queries in place of all that it reads.
 * A view that has a rule of its own is held by that rule alone.
 */
function sourceOf(table: Defined, tables: Defined[]): string {
  const inMain = ({ name }: Defined): string => `main.${quoteIdentifier(name)}`;
  const reached = new Set([table]);
  for (const { kind, sql } of reached) {
    const words = new Set(kind === 'view' ? tokenize(sql).map((token) => nameOf(token).toLowerCase()) : []);
    for (const other of tables) if (other.columns.length > 0 && words.has(other.name.toLowerCase())) reached.add(other);
  }
  const isHeld = ({ where }: Defined): boolean => !table.where && where !== '';
  if (table.kind !== 'view' || ![...reached].some((each) => isHeld(each) || each.secret.length > 0))
    return inMain(table);
  const queryOf = (each: Defined): string => {
    if (isHeld(each)) return `SELECT ${shownColumns(each)} FROM ${sourceOf(each, tables)}${each.where} ${fence}`;
    if (each.kind !== 'view') return `SELECT ${shownColumns(each)} FROM ${inMain(each)}`;
    const tokens = tokenize(each.sql);
    return withoutMain(textOf(each.sql, tokens.slice(tokens.findIndex((token) => keywordOf(token) === 'AS') + 1)));
  };
  const queries = [...reached].map((each) => {
    const columns = each.columns.map(({ name }) => quoteIdentifier(name));
    return `${quoteIdentifier(each.name)}(${columns}) AS NOT MATERIALIZED (${queryOf(each)})`;
  });
  const name = quoteIdentifier(table.name);
  return `(WITH ${queries} SELECT * FROM ${name}) AS ${name}`;
}

/** A rule reads the tables themselves, and not their stand-ins. */
function withMain(rule: string, tables: TableInfo[]): string {
  const tokens = tokenize(rule);
  const words = tokens.map(keywordOf);
  /** For each open bracket, whether a FROM clause is under way in it. */
  const inFrom = [false];
  const named = tokens.filter((token, at) => {
    const [before = '', word = ''] = [words[at - 1], words[at]];
    const isFrom = before === 'FROM' && words[at - 2] !== 'DISTINCT';
    const isSource = isFrom || before === 'JOIN' || (/^[(,]$/.test(before) && inFrom.at(-1) === true);
    if (isFrom) inFrom[inFrom.length - 1] = true;
    if (/^(SELECT|VALUES|WITH|WHERE|GROUP|ORDER|LIMIT|WINDOW)$/.test(word)) inFrom[inFrom.length - 1] = false;
    if (word === '(') inFrom.push(isSource);
    if (word === ')') inFrom.pop();
    const isTable = tables.some(({ name }) => sameName(name, nameOf(token)));
    return (isSource || before === 'IN') && isTable && words[at + 1] !== '.';
  });
  return replaceTokens(rule, named, ({ text }) => ` main.${text}`);
}

/** What stands between the commas of a CREATE statement's brackets, without inner brackets. */
function partsOf(tokens: SqlToken[]): SqlToken[][] {
  const parts: SqlToken[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if (depth === 1 && token.text === ',') parts.push([]);
    else if (token.text === ')' ? depth-- === 2 : token.text === '(' ? depth++ === 1 : depth === 1)
      parts.at(-1)?.push(token);
  }
  return parts;
}
