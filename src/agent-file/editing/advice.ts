import { isSeq } from 'yaml';
import { isObject, type Json } from '../../base/json';
import { t } from '../../base/l10n';
import type { Path, Problem } from '../../base/problems';
import { fieldsOf } from '../../base/template';
import { summarize } from '../../base/text';
import type { Agent } from '../../core/agent';
import { isCode, readsAnyTable, type SqlTool, type Tool } from '../../core/log/setup';
import { statementsIn } from '../../data/bindings';
import { dialectOf } from '../../data/dialects';
import { keywordOf, nameOf } from '../../data/sql/tokens';
import type { AgentEntry } from '../definition';
import type { YamlSource } from '../yaml/yaml-source';
import { implementationIn, isGenericEmptyText, isUninformative, keywordsOf } from './advice-words';

export type AdviceRule = 'description' | 'purpose' | 'parameters' | 'similar' | 'empty' | 'halfway' | 'tables';

/** Something that works, but that a model is likely to misuse. */
export interface Advice extends Omit<Problem, 'severity'> {
  rule: AdviceRule;
  tool: string;
}

interface Finding {
  rule: AdviceRule;
  /** Within the tool's entry. */
  path: Path;
  message: string;
}

/** Only the start of a description is checked, which keeps the patterns quick. */
const maxCheckedLength = 2000;
/** Pairs grow with the square, and servers can bring thousands of tools. */
const maxCompared = 300;

/** `agent` is what `source` was checked to be. */
export function adviceOn(source: YamlSource, { setup, origins }: Agent): Advice[] {
  // Text that has been broken since it was checked has no places.
  if (source.document.errors.length > 0 || !isSeq(source.document.get('tools', true))) return [];
  const entry: AgentEntry = source.document.toJS();
  const offered = setup.tools.filter((tool) => tool.enabled);
  const keywords = offered.slice(0, maxCompared).map((tool) => ({ tool, words: keywordsOf(descriptionStart(tool)) }));
  const advice = offered.flatMap((tool, index) => {
    const at = origins.get(tool.name)?.entry ?? 0;
    const written = entry.tools?.[at];
    const ignored = [entry, written, written?.tools?.[tool.name]].flatMap((each) => each?.ignoreAdvice ?? []);
    const findings = [
      ...descriptionFindings(tool),
      ...similarFindings(keywords[index], keywords.slice(0, index)),
      // A server's schemas are not the user's to edit.
      ...(tool.kind === 'mcp' ? [] : parameterFindings(tool)),
      ...(readsAnyTable(tool) ? tablesFindings(offered) : []),
      ...(tool.kind === 'sql' ? [...emptyFindings(tool), ...halfwayFindings(tool)] : []),
    ];
    return findings
      .filter(({ rule }) => !ignored.includes(rule))
      .map(({ rule, path, message }): Advice => {
        const place = isCode(tool) ? [tool.kind] : path;
        const onKey = place[0] === 'input';
        const { severity: _severity, ...located } = source.locate({ path: ['tools', at, ...place], message, onKey });
        return { ...located, rule, tool: tool.name };
      });
  });
  return advice.sort((a, b) => a.line - b.line || a.column - b.column);
}

function descriptionStart({ description = '' }: Tool): string {
  return description.slice(0, maxCheckedLength);
}

function descriptionFindings(tool: Tool): Finding[] {
  const { name, description } = tool;
  if (isUninformative(descriptionStart(tool), name)) {
    const message = t`${name} has no description that says more than its name, and the model chooses tools by them. Write what it gives and when to use it, as in "Gives the status of an order. Use it when you know the order's number."`;
    return [{ rule: 'description', path: [description ? 'description' : 'name'], message }];
  }
  // When the model writes the SQL, SQL is the purpose.
  const takesSql = propertiesOf(tool.input).some(([key]) => /^(sql|query|statement|consulta)$/i.test(key));
  const how = takesSql && tool.kind !== 'sql' ? undefined : implementationIn(descriptionStart(tool), tablesOf(tool));
  if (!how) return [];
  const message = t`The description of ${name} tells how it works ("${summarize(how, 40)}"), which does not help the model choose it. Write what it is for in the user's terms, as in "Finds a customer's open orders."`;
  return [{ rule: 'purpose', path: ['description'], message }];
}

function propertiesOf(schema: Json | undefined): [string, Json][] {
  return isObject(schema) && isObject(schema.properties) ? Object.entries(schema.properties) : [];
}

function parameterFindings({ name, input }: Tool): Finding[] {
  return propertiesOf(input).flatMap(([key, schema]): Finding[] => {
    if (!isObject(schema) || '$ref' in schema || 'const' in schema) return [];
    const description = typeof schema.description === 'string' ? schema.description.slice(0, maxCheckedLength) : '';
    // Strands makes up this text for an argument that the docstring leaves out.
    if (!isUninformative(description, key) && description !== `Parameter ${key}`) return [];
    const message = t`The parameter ${key} of ${name} is not described, so the model has to guess its value. Write what it means and give an example, as in "The order's number, such as 1042."`;
    return [{ rule: 'parameters', path: ['input', 'properties', key], message }];
  });
}

interface ToolKeywords {
  tool: Tool;
  words: Set<string>;
}

/** Descriptions are alike when they have the same keywords. One word, such as "not", can tell them apart. */
function similarFindings(described: ToolKeywords | undefined, earlier: ToolKeywords[]): Finding[] {
  if (!described || isUninformative(descriptionStart(described.tool), described.tool.name)) return [];
  const { tool, words } = described;
  const alike = earlier.find((other) => {
    const shared = [...words].filter((word) => other.words.has(word)).length;
    if (shared < words.size || shared < other.words.size) return false;
    const isSameText = descriptionStart(tool) === descriptionStart(other.tool);
    return isSameText || (shared > 0 && takeAsManyArguments(tool, other.tool) && !nameTheirTables(tool, other.tool));
  });
  if (!alike) return [];
  const message = t`${tool.name} and ${alike.tool.name} are described almost alike, so the model may call the wrong one. Say in each when to use it and not the other, or merge them.`;
  return [{ rule: 'similar', path: ['description'], message }];
}

function takeAsManyArguments(one: Tool, other: Tool): boolean {
  return propertiesOf(one.input).length === propertiesOf(other.input).length;
}

/** Whether each description names a table of its own, however alike those names are. */
function nameTheirTables(one: Tool, other: Tool): boolean {
  const [first, second] = [one, other].map((tool) =>
    tablesOf(tool).find((table) => descriptionStart(tool).includes(table)),
  );
  return first !== undefined && second !== undefined && first !== second;
}

function tablesOf(tool: Tool): string[] {
  const tokens = tool.kind === 'sql' ? tool.sql.flatMap(dialectOf(tool.engine).tokenize) : [];
  // A schema can stand before the name.
  const named = tokens.flatMap((token, at) =>
    keywordOf(token) === 'FROM' ? (tokens[tokens[at + 2]?.text === '.' ? at + 3 : at + 1] ?? []) : [],
  );
  return named.map(nameOf);
}

function emptyFindings({ name, engine, sql, writes, empty }: SqlTool): Finding[] {
  const last = sql.at(-1) ?? '';
  const isLookup = !writes && sql.flatMap(dialectOf(engine).parametersOf).some(({ text }) => text.startsWith(':'));
  // A total has a row even when nothing matches.
  const alwaysHasRow =
    /^select\s+(count|sum|total|avg|min|max|exists|group_concat|\w+_agg|bool_and|bool_or|coalesce\s*\(\s*(sum|avg|min|max|group_concat|\w+_agg))\s*\(/i.test(
      last,
    ) && !/\b(group\s+by|having|over)\b/i.test(last);
  if (!isLookup || alwaysHasRow || !/\b(from|where)\b/i.test(last)) return [];
  if (empty && (fieldsOf(empty.result).length > 0 || !isGenericEmptyText(empty.result))) return [];
  const message = t`When ${name} finds nothing, the model is not told what to try next. Write an "empty" text that names what was looked for and a way forward, as in "No order has this number. Search by customer instead."`;
  return [{ rule: 'empty', path: [empty ? 'empty' : 'name'], message }];
}

/** A DELETE often has nothing to clear up, so it counts only beside a row that is added whatever happens. */
function halfwayFindings({ name, engine, sql, orElse }: SqlTool): Finding[] {
  const words = sql.map((each) => dialectOf(engine).tokenize(each).map(keywordOf));
  const verbs = words.map((each) => each.find((word) => /^(INSERT|UPDATE|DELETE)$/.test(word)));
  const mayFindNone = words.map((each, at) =>
    verbs[at] === 'INSERT' ? each.includes('WHERE') && !each.includes('VALUES') : verbs[at] && each.includes('WHERE'),
  );
  const inserts = verbs.some((verb, at) => verb === 'INSERT' && !mayFindNone[at]);
  const isLast = (at: number): boolean => verbs.findLastIndex(Boolean) === at;
  const at = verbs.findIndex((verb, at) => mayFindNone[at] && (verb !== 'DELETE' || (inserts && isLast(at))));
  if (orElse || at < 0 || verbs.filter(Boolean).length < 2) return [];
  const message = t`If this statement of ${name} finds no row, the others' changes stay and the model is told that the call worked. To roll the call back instead, write it as { sql: …, orElse: Why nothing was done. }.`;
  return [{ rule: 'halfway', path: ['sql', at], message }];
}

/** A value that is only written or shown, as in `VALUES ($user)`, keeps no rows from anyone. */
function tablesFindings(tools: Tool[]): Finding[] {
  const [filter] = tools.flatMap((tool) =>
    tool.kind === 'query'
      ? []
      : statementsIn(tool).flatMap((sql) => {
          const tokens = dialectOf(tool.engine).tokenize(sql);
          const from = tokens.findIndex((token) => /^(WHERE|ON|HAVING)$/.test(keywordOf(token)));
          const names = tokens.filter(({ kind, text }, at) => kind === 'parameter' && text[0] === '$' && at > from);
          return from < 0 ? [] : names.map(({ text }) => ({ tool: tool.name, name: text }));
        }),
  );
  if (!filter) return [];
  const { tool, name } = filter;
  const message = t`${tool} goes by ${name}, but query can read every row of every table, other people's too. List what it may read, as in tables: { item: true, orders: ${name.slice(1)} = ${name} }.`;
  return [{ rule: 'tables', path: ['builtin'], message }];
}
