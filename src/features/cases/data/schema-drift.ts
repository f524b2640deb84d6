import { UserError } from '../../../base/errors';
import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { Agent } from '../../../core/agent';
import { readsAnyTable } from '../../../core/log/setup';
import type { DatabaseSource } from '../../../core/ports/database-source';
import type { DataQueries, Inspection, SchemaObject } from '../../../core/ports/engine';
import { statementsIn } from '../../../data/bindings';
import { dialectOf } from '../../../data/dialects';
import type { Dialect } from '../../../data/sql/dialect';
import { nameOf, sameName } from '../../../data/sql/tokens';
import { inspectOwn } from './data-source';
import { identifiersInCode } from './needed-data';

/** The case's data has an outdated schema, so the case is stale. */
export class SchemaDrift extends UserError {}

/** The lower-case names that an agent's SQL and code can mean, and the tables that they can write. */
interface Use {
  names: Set<string>;
  written: Set<string>;
}

/** A case proves nothing if its data has another schema than the agent's database, in what the agent uses. */
export async function requireTodaysSchema(database: DataQueries, agent: Agent, pinned: DatabaseSource): Promise<void> {
  const tools = agent.setup.tools.filter(({ enabled }) => enabled);
  const lists = tools.map(statementsIn);
  const today = await inspectOwn(database, agent.database, lists);
  if (!today) return;
  const [then, name = ''] = [await database.inspect(pinned, lists), today.name ?? agent.database?.name];
  const unread = then.schemaError ?? today.schemaError;
  if (unread) throw new UserError(unread);
  const advice = t`Bring the data forward with "spotter test --migrate FILE.sql".`;
  for (const [at, tool] of tools.entries()) {
    const [error, before] = [today, then].map(({ facts }) => facts[at]?.find((each) => each.error)?.error);
    // A tool that needs a missing module fails on both.
    if (error && error !== before)
      throw new SchemaDrift(
        `${t`Not run: the schema of ${name} differs from that of the case's data, and ${tool.name} does not work on it (${error}). Mend the tool.`} ${advice}`,
      );
  }
  const columnsOf = ({ facts }: Inspection, at: number): unknown =>
    facts[at]?.map((each) => each.error === undefined && each.columns);
  const dialect = dialectOf(pinned.engine);
  const used = changedObjects(then.schema, today.schema, await useOf(agent, then, today, dialect), dialect);
  const differing =
    used.length > 0
      ? used
      : tools.flatMap((tool, at) =>
          sameJson(columnsOf(then, at), columnsOf(today, at)) ? [] : t`the columns of ${tool.name}`,
        );
  if (differing.length > 0)
    throw new SchemaDrift(
      `${t`Not run: the schema of ${name} differs from that of the case's data, in what the agent uses: ${differing.join(', ')}.`} ${advice}`,
    );
}

export function isSameSchema(one: SchemaObject[], other: SchemaObject[], dialect: Dialect): boolean {
  const [first, second] = [one, other].map((schema) => schema.map(({ sql }) => wordsOf(sql, dialect).join(' ')).sort());
  return sameJson(first, second);
}

/** Before version 16, PostgreSQL writes a view's columns with their table even when there is only one. */
function isSameObject(one: SchemaObject, other: SchemaObject, dialect: Dialect): boolean {
  const [shorter = [], longer = []] = [one, other]
    .map(({ sql }) => wordsOf(sql, dialect))
    .sort((a, b) => a.length - b.length);
  let at = 0;
  const isNext = (word: string, place: number): boolean => {
    if (one.type === 'view' && longer[at + 1] === '.' && shorter[place + 1] !== '.') at += 2;
    return longer[at++] === word;
  };
  return shorter.every(isNext) && at === longer.length;
}

/** Layout, comments, capitals and the quotes around names do not count. */
function wordsOf(sql: string, dialect: Dialect): string[] {
  return dialect.tokenize(sql).map((token) => (token.kind === 'string' ? token.text : nameOf(token).toLowerCase()));
}

async function useOf(agent: Agent, then: Inspection, today: Inspection, dialect: Dialect): Promise<Use> {
  const tools = agent.setup.tools.filter(({ enabled }) => enabled);
  const facts = [then, today].flatMap((each) => each.facts.flat()).filter((each) => each.error === undefined);
  const inCode = await identifiersInCode(agent);
  // With such a tool, the model's SQL can use any name in the case's schema.
  const inQueries = tools.some(readsAnyTable) ? then.schema.map(({ sql }) => sql) : [];
  const lower = (name: string): string => name.toLowerCase();
  const written = new Set([...facts.flatMap((each) => each.written).map(lower), ...inCode]);
  const names = new Set([
    ...[...tools.flatMap(statementsIn), ...inQueries].flatMap((sql) => wordsOf(sql, dialect)),
    ...facts.flatMap(({ reached }) => reached).map(lower),
    ...written,
  ]);
  // A set's loop also visits what is added on the way, so views of views are followed.
  for (const name of names)
    for (const { type, table, sql } of [...then.schema, ...today.schema])
      if (lower(table) === name && (type === 'view' || (type === 'trigger' && written.has(name))))
        for (const word of wordsOf(sql, dialect)) names.add(word);
  return { names, written };
}

function changedObjects(then: SchemaObject[], today: SchemaObject[], use: Use, dialect: Dialect): string[] {
  const changed = [...then, ...today].flatMap((object) => {
    const { type, name, sql } = object;
    const isSame = (each: SchemaObject): boolean => each.type === type && sameName(each.name, name);
    const other = (then.includes(object) ? today : then).find(isSame);
    const table = object.table.toLowerCase();
    if (!use.names.has(table) || (other && isSameObject(object, other, dialect))) return [];
    if (type === 'table' && other) return changedParts(object, other, use, dialect);
    const isRule = type === 'trigger' || wordsOf(sql, dialect)[1] === 'unique';
    return type === 'table' || type === 'view' || (isRule && use.written.has(table)) ? name : [];
  });
  return [...new Set(changed)];
}

/**
 * A changed column counts if the agent names it. In a table that it writes, so does a changed constraint or default.
 */
function changedParts(table: SchemaObject, other: SchemaObject, { names, written }: Use, dialect: Dialect): string[] {
  const others = partsOf(other.sql, dialect);
  return partsOf(table.sql, dialect).flatMap((part) => {
    const [first = ''] = part;
    if (others.some((each) => sameJson(each, part))) return [];
    const isWritten = written.has(table.name.toLowerCase());
    if (/^(constraint|primary|unique|check|foreign|strict|without)$/.test(first)) return isWritten ? table.name : [];
    const isRequired = / not null/.test(part.join(' ')) && !part.includes('default');
    const canRefuse = isRequired || part.includes('check') || part.includes('unique');
    const counts = names.has(first) || (isWritten && (canRefuse || others.some(([name]) => name === first)));
    const column = dialect
      .tokenize(table.sql)
      .map(nameOf)
      .find((name) => sameName(name, first));
    return counts ? `${table.name}.${column}` : [];
  });
}

/** The columns, constraints and options of a CREATE TABLE. */
function partsOf(sql: string, dialect: Dialect): string[][] {
  const words = wordsOf(sql, dialect);
  const parts: string[][] = [[]];
  let depth = 0;
  for (const word of words.slice(words.indexOf('(') + 1)) {
    if (depth <= 0 && (word === ',' || word === ')')) parts.push([]);
    else parts.at(-1)?.push(word);
    depth += Number(word === '(') - Number(word === ')');
  }
  return parts.filter((part) => part.length > 0);
}
