import { isObject, type Json } from '../../base/json';
import { t } from '../../base/l10n';
import type { Engine } from '../../core/ports/engine';
import type { TableInfo } from '../../core/ports/table-info';
import { keysInProgramsCode } from '../check-entry';
import { YamlSource } from '../yaml/yaml-source';
import { setNamesIn } from './context-names';
import {
  type Cursor,
  cursorAt,
  databaseIn,
  dialectIn,
  keyHelp,
  objectAt,
  schemaAt,
  tablesIn,
  textKindAt,
  valueAt,
} from './cursor';
import { toolPlaces } from './edits';

export interface Completion {
  label: string;
  kind: 'key' | 'value' | 'table' | 'column' | 'parameter';
  detail?: string;
  insert?: string;
}

export interface DatabaseFacts {
  tables: TableInfo[];
  inspect: Engine['inspect'];
}

/** Stands in for the word being typed, so that the text parses and the place can be found. */
const marker = 'spotterCursor';

/** What can be written at an offset, in place of the text from `start`. */
export async function complete(
  file: string,
  text: string,
  offset: number,
  knowledge: DatabaseFacts,
): Promise<{ start: number; items: Completion[] }> {
  const line = text.slice(text.lastIndexOf('\n', offset - 1) + 1, offset);
  const word = /[\p{L}\p{N}_]*$/u.exec(line)?.[0] ?? '';
  const [start, before] = [offset - word.length, line.slice(0, line.length - word.length)];
  const parse = (suffix: string): YamlSource =>
    new YamlSource(file, text.slice(0, start) + marker + suffix + text.slice(offset));
  let source = parse('');
  let cursor = cursorAt(source, start + 1);
  // A word alone on its line is a key that lacks its colon, unless it is inside a text of several lines.
  const isAlone = /^\s*(- +)?$/.test(before) && /^[ \t]*(\r?\n|$)/.test(text.slice(offset));
  const isInText =
    cursor && (cursor.scalar.type !== 'PLAIN' || (textKindAt(cursor.path) === 'sql' && before.includes('-')));
  if (isAlone && !isInText) {
    source = parse(':');
    cursor = cursorAt(source, start + 1);
  }
  if (!cursor) return { start, items: [] };
  if (cursor.onKey) {
    const needsColon = isAlone || /^\s*[,}]/.test(text.slice(offset));
    return { start, items: before.endsWith(':') ? [] : keys(cursor, needsColon, knowledge.tables) };
  }
  const kind = textKindAt(cursor.path);
  if (kind === 'sql') return { start, items: sqlNames(source, cursor, before, knowledge.tables) };
  if (kind === 'template') return { start, items: before.endsWith('{') ? await fields(source, cursor, knowledge) : [] };
  if (cursor.path[2] === 'sets') return { start, items: await columns(source, cursor.path.slice(0, 2), knowledge) };
  return { start, items: values(source, cursor) };
}

function descriptionOf(schema: Json | undefined): string | undefined {
  return isObject(schema) && typeof schema.description === 'string' ? schema.description : undefined;
}

function keysRefusedBeside(siblings: Cursor['siblings']): string[] {
  if (siblings.includes('program')) return keysInProgramsCode;
  if (siblings.includes('system') || siblings.includes('systemFile')) return ['program', 'system', 'systemFile'];
  return keysInProgramsCode.some((key) => siblings.includes(key)) ? ['program'] : [];
}

function keys({ path, siblings, scalar }: Cursor, needsColon: boolean, tables: TableInfo[]): Completion[] {
  const insertOf = (key: string): string => (needsColon && scalar.type === 'PLAIN' ? `${key}: ` : key);
  if (path.length === 4 && path[2] === 'tables') {
    const written = (name: string): string =>
      scalar.type === 'PLAIN' && /[^\p{L}\w.]|^\d/u.test(name) ? JSON.stringify(name) : name;
    return tables.flatMap(({ name }) =>
      siblings.includes(name) ? [] : { label: name, kind: 'table', insert: insertOf(written(name)) },
    );
  }
  const properties = schemaAt(path.slice(0, -1))?.properties;
  const refused = path.length === 1 ? keysRefusedBeside(siblings) : [];
  return Object.entries(isObject(properties) ? properties : {})
    .filter(([label]) => !siblings.includes(label) && !refused.includes(label) && label !== '$schema')
    .map(([label, schema]) => ({
      label,
      kind: 'key',
      detail: keyHelp(schema),
      insert: insertOf(label),
    }));
}

function values(source: YamlSource, { path }: Cursor): Completion[] {
  const schema = schemaAt(path);
  let words: Json[] = Array.isArray(schema?.enum) ? schema.enum : schema?.type === 'boolean' ? [true, false] : [];
  if (path.join('.') === 'toolChoice.tool') words = toolPlaces(source).flatMap(({ name }) => name ?? []);
  if (path.at(-2) === 'required') words = Object.keys(objectAt(source, [...path.slice(0, -2), 'properties']));
  return words.map((word) => ({ label: String(word), kind: 'value' }));
}

function argumentsOf(source: YamlSource, { path }: Cursor): Completion[] {
  const properties = objectAt(source, [...path.slice(0, 2), 'input', 'properties']);
  return Object.entries(properties).map(([label, schema]) => ({
    label,
    kind: 'parameter',
    detail: descriptionOf(schema),
  }));
}

function contextNames(source: YamlSource): Completion[] {
  const set = setNamesIn(source);
  const names = new Set([...Object.keys(objectAt(source, ['context'])), ...set.keys()]);
  return [...names].map((label) => ({ label, kind: 'parameter', detail: set.get(label) ?? 'context' }));
}

function sqlNames(source: YamlSource, cursor: Cursor, before: string, tables: TableInfo[]): Completion[] {
  if (before.endsWith('::')) return [];
  if (before.endsWith(':')) return argumentsOf(source, cursor);
  if (before.endsWith('$')) return contextNames(source);
  const dialect = dialectIn(source);
  const named = (label: string, kind: Completion['kind'], detail: string): Completion => ({
    label,
    kind,
    detail,
    insert: /^[\p{Ll}_][\p{Ll}\p{N}_]*$/u.test(label) && /\P{ASCII}/u.test(label) ? label : dialect.writeName(label),
  });
  const columnsOf = (table: TableInfo): Completion[] =>
    table.columns.map(({ name, type }) => named(name, 'column', `${table.name} · ${type}`));
  const used = tablesIn(source, cursor, tables);
  const qualifier = /([\p{L}\p{N}_]+)"?\.$/u.exec(before)?.[1]?.toLowerCase();
  const tableNamed = (name: string, { kind }: TableInfo): Completion =>
    named(name, 'table', kind === 'view' ? t`view` : t`table`);
  if (qualifier) {
    const inSchema = tables.filter(({ name, sqlName }) => sqlName && name.toLowerCase().startsWith(`${qualifier}.`));
    return [
      ...used.filter(({ names }) => names.includes(qualifier)).flatMap(({ table }) => columnsOf(table)),
      ...inSchema.map((table) => tableNamed(table.name.slice(qualifier.length + 1), table)),
    ];
  }
  const tableNames = tables.map((table) => ({
    ...tableNamed(table.name, table),
    ...(table.sqlName && { insert: table.sqlName }),
  }));
  if (/\b(from|join|into|update)\s+$/i.test(before)) return tableNames;
  return [...(used.length > 0 ? used.map(({ table }) => table) : tables).flatMap(columnsOf), ...tableNames];
}

/** The columns that the template's own query returns, and then the arguments. */
async function fields(source: YamlSource, cursor: Cursor, knowledge: DatabaseFacts): Promise<Completion[]> {
  const returned = cursor.path.at(-1) === 'result' ? await columns(source, cursor.path.slice(0, -1), knowledge) : [];
  const others = argumentsOf(source, cursor).filter(({ label }) => !returned.some((each) => each.label === label));
  return [...returned, ...others];
}

/** Those that the `sql` of the map at a path returns. */
async function columns(source: YamlSource, path: Cursor['path'], { inspect }: DatabaseFacts): Promise<Completion[]> {
  const statements = [valueAt(source, [...path, 'sql'])]
    .flat()
    .map((each) => (isObject(each) ? each.sql : each))
    .filter((sql) => typeof sql === 'string');
  const findColumns = async (): Promise<string[]> => {
    const [facts = []] = (await inspect(databaseIn(source), [statements])).facts;
    return [...new Set(facts.toReversed().flatMap((fact) => (fact.error === undefined ? fact.columns : [])))];
  };
  // What is wrong with the database is for the diagnostics to say.
  const names = await findColumns().catch((): string[] => []);
  return names.map((label) => ({ label, kind: 'column' }));
}
