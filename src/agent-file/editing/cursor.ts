import { isMap, isNode, isScalar, isSeq, type Scalar } from 'yaml';
import agentSchema from '../../../resources/agent.schema.json';
import { isObject, type Json, type JsonObject, own } from '../../base/json';
import { t, translated } from '../../base/l10n';
import type { Path } from '../../base/problems';
import type { Agent } from '../../core/agent';
import type { TableInfo } from '../../core/ports/table-info';
import { dialectOf } from '../../data/dialects';
import type { Dialect } from '../../data/sql/dialect';
import { nameOf } from '../../data/sql/tokens';
import { databaseOf } from '../database';
import type { AgentEntry } from '../definition';
import type { YamlSource } from '../yaml/yaml-source';

/** The key or the value that an offset is in. A key's path includes the key. */
export interface Cursor {
  path: Path;
  onKey: boolean;
  scalar: Scalar;
  /** The keys of the map that a key is in. */
  siblings: string[];
}

export function cursorAt(source: YamlSource, offset: number): Cursor | undefined {
  const holds = (node: unknown): boolean =>
    isNode(node) && !!node.range && node.range[0] <= offset && offset <= node.range[1];
  const search = (node: unknown, path: Path): Cursor | undefined => {
    if (isScalar(node)) return holds(node) ? { path, onKey: false, scalar: node, siblings: [] } : undefined;
    if (isSeq(node)) return node.items.map((item, index) => search(item, [...path, index])).find(Boolean);
    if (!isMap(node)) return undefined;
    const siblings = node.items.map(({ key }) => String(key));
    return node.items
      .map(({ key, value }) =>
        isScalar(key) && holds(key)
          ? { path: [...path, String(key)], onKey: true, scalar: key, siblings }
          : search(value, [...path, String(key)]),
      )
      .find(Boolean);
  };
  return search(source.document.contents, []);
}

/** The value at a path of a file that may be half typed. */
export function valueAt(source: YamlSource, path: Path): Json | undefined {
  try {
    const node = source.document.getIn(path, true);
    return isNode(node) ? node.toJS(source.document) : undefined;
  } catch {
    return undefined;
  }
}

export function objectAt(source: YamlSource, path: Path): JsonObject {
  const value = valueAt(source, path);
  return isObject(value) ? value : {};
}

/** The common keywords of the JSON Schemas under `input` and `output`. */
const toolSchema: JsonObject = {};
toolSchema.properties = {
  type: {
    description: t`The kind of value.`,
    enum: ['string', 'integer', 'number', 'boolean', 'object', 'array', 'null'],
  },
  description: { description: t`What the value means. The model reads this.` },
  properties: { description: t`The schema of each key of an object.`, additionalProperties: toolSchema },
  required: { description: t`The keys that must be given.` },
  additionalProperties: { description: t`Whether keys that are not listed are allowed.`, type: 'boolean' },
  items: toolSchema,
  enum: { description: t`The allowed values.` },
  default: { description: t`What is bound when the argument is left out.` },
  format: { description: t`A kind of text.`, enum: ['date', 'date-time', 'time', 'email', 'uri', 'uuid'] },
  pattern: { description: t`A regular expression that the text must match.` },
  minLength: { description: t`The fewest characters.` },
  maxLength: { description: t`The most characters.` },
  minimum: { description: t`The lowest number.` },
  maximum: { description: t`The highest number.` },
};

function definitionOf(schema: Json | undefined): Json | undefined {
  const name = isObject(schema) ? schema.$ref : undefined;
  return typeof name === 'string' ? own<Json>(agentSchema.definitions, name.replace('#/definitions/', '')) : schema;
}

/** The part of the agent file's schema that describes a path, with its alternatives merged. */
export function schemaAt(path: Path): JsonObject | undefined {
  let schema: Json | undefined = agentSchema as unknown as JsonObject;
  for (const [depth, step] of path.entries()) {
    if (!isObject(schema)) return undefined;
    const properties: JsonObject = isObject(schema.properties) ? schema.properties : {};
    const written: Json | undefined =
      typeof step === 'number' ? schema.items : (own(properties, step) ?? schema.additionalProperties);
    const child = definitionOf(written);
    if (!isObject(child)) return undefined;
    const isToolSchema = depth === 2 && (step === 'input' || step === 'output');
    schema = Object.assign({}, child, ...(Array.isArray(child.anyOf) ? child.anyOf : []), isToolSchema && toolSchema);
  }
  return isObject(schema) ? schema : undefined;
}

export type TextKind = 'sql' | 'template' | undefined;

export function textKindAt([root, , ...rest]: Path): TextKind {
  // What is under `tools: { NAME: … }` is written as in the entry itself.
  const place = rest
    .slice(rest[0] === 'tools' ? 2 : 0)
    .filter((step) => typeof step === 'string')
    .join('.');
  if (root !== 'tools') return undefined;
  if (rest[0] === 'tables' && rest.length === 2) return 'sql';
  if (['sql', 'sql.sql', 'empty.sql', 'authorize.sql'].includes(place)) return 'sql';
  return ['result', 'empty', 'empty.result', 'sql.orElse', 'authorize.message'].includes(place)
    ? 'template'
    : undefined;
}

/** Throws when the entry is half typed. */
export function databaseIn(source: YamlSource): Agent['database'] {
  return databaseOf(source.file, { database: valueAt(source, ['database']) as AgentEntry['database'] });
}

export function dialectIn(source: YamlSource): Dialect {
  try {
    return dialectOf(databaseIn(source)?.engine);
  } catch {
    return dialectOf(undefined);
  }
}

/** In lower case, and without its schema. */
export function bareName({ name, sqlName }: TableInfo): string {
  const last = sqlName && dialectOf('postgres').tokenize(sqlName).at(-1);
  return (last ? nameOf(last) : name).toLowerCase();
}

/** The tables that the statement at the cursor names, each with the word after it, which may be its alias. */
export function tablesIn(
  source: YamlSource,
  { scalar, path }: Cursor,
  tables: TableInfo[],
): { table: TableInfo; names: string[] }[] {
  const words = dialectIn(source)
    .tokenize(`${path[2] === 'tables' ? path[3] : ''} ${scalar.value}`)
    .map((token) => nameOf(token).toLowerCase())
    .filter((word) => word !== 'as');
  return tables.flatMap((table) => {
    const name = bareName(table);
    const aliases = words.filter((_, index) => words[index - 1] === name);
    return words.includes(name) ? [{ table, names: [name, ...aliases] }] : [];
  });
}

/** What the format's schema says of a key, in the user's language. */
export function keyHelp(schema: Json | undefined): string | undefined {
  const found = definitionOf(schema);
  return isObject(found) && typeof found.description === 'string' ? translated(found.description) : undefined;
}
