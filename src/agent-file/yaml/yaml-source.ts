import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type LineCounter,
  type Node,
  type Pair,
  type YAMLError,
} from 'yaml';
import { messageOf } from '../../base/errors';
import { isObject, type Json, type JsonObject, nestsDeeperThan } from '../../base/json';
import { t } from '../../base/l10n';
import { memoByText } from '../../base/memo';
import type { Flaw, Path, Problem, Schemas } from '../../base/problems';
import { escapeRegExp } from '../../base/text';
import { maxDepth, overLimit, parseYaml } from './yaml-document';

const formatVersion = 1;
/** Placing each one takes a search of the file. */
const maxProblems = 200;

const quoteIt = t`Put the text in quotes, or write it below a "|".`;
const syntaxHints: Partial<Record<YAMLError['code'], string>> = {
  BLOCK_AS_IMPLICIT_KEY: t`A text that holds ": " reads as a key. ${quoteIt} Or check the indentation.`,
  UNEXPECTED_TOKEN: t`A text that begins with {, [ or a quote reads as something else. ${quoteIt}`,
  BAD_SCALAR_START: quoteIt,
  BAD_DQ_ESCAPE: t`Use single quotes around a text with backslashes.`,
  TAB_AS_INDENT: t`Indent with spaces.`,
  BAD_INDENT: t`Line it up with its neighbours, and close every bracket above it.`,
  MULTILINE_IMPLICIT_KEY: t`Check the indentation, and that a space follows the colon.`,
  DUPLICATE_KEY: t`Remove one of the two.`,
  MULTIPLE_DOCS: t`Remove the "---" line.`,
};

/** What comes along when a file is copied from a page or a chat. */
const pastingHints: [RegExp, string][] = [
  [/^\s*```/, t`Remove the \`\`\` lines around the file.`],
  [/(^ *|[:-])\u00a0/, t`This line has a no-break space. Type an ordinary one in its place.`],
  [/^\s*\/\//, t`A comment begins with #, not with //.`],
];

const sourcesOf = memoByText(16, (file) => memoByText(1, (text) => new YamlSource(file, text)));

/** A YAML or JSON file of Spotter's, with the place of each of its values. */
export class YamlSource {
  readonly document: Document.Parsed;
  private readonly lines: LineCounter;
  /** The value, as JSON, that has passed this schema. */
  private passed: { schema: JsonObject; json: string } | undefined;

  constructor(
    readonly file: string,
    readonly text: string,
  ) {
    const { document, lines } = parseYaml(text);
    this.document = document;
    this.lines = lines;
  }

  /** Parses each text once: a file is read again for every question, and by several views. */
  static of(file: string, text: string): YamlSource {
    return sourcesOf(file)(text);
  }

  /** The file's value, if it has the version and the shape. A flaw that `mend` takes out of it is a warning. */
  async read(
    schema: JsonObject,
    schemas: Schemas,
    mend?: (value: JsonObject, flaw: Flaw) => boolean,
  ): Promise<{ value: JsonObject; warnings?: Flaw[] } | { problems: Problem[] }> {
    if (this.passed?.schema === schema) return { value: JSON.parse(this.passed.json) };
    // Later syntax errors are mostly caused by the first.
    const [error] = this.document.errors;
    if (error?.code === overLimit) return { problems: [this.problemAt(error.pos[0], 1, error.message)] };
    if (error) {
      const cause = error.code === 'MULTIPLE_DOCS' ? t`The file holds more than one document` : error.message;
      const message = `${cause}. ${this.pastingHint(error) ?? syntaxHints[error.code] ?? t`Check the quotes, brackets and indentation here.`}`;
      return { problems: [this.problemAt(error.pos[0], error.pos[1] - error.pos[0], message)] };
    }
    const { value, flaw } = this.versionedValue();
    if (!value) return { problems: [this.locate(flaw)] };
    dropEmptyKeys(value, schema, schema);
    const found = await schemas.validate(schema, value, t`The file`);
    const mended = new Set(found.filter((each) => mend?.(value, each)));
    const hinted = (list: Flaw[]): Flaw[] => list.slice(0, maxProblems).map((each) => this.withYamlHint(each));
    if (found.length > mended.size)
      return { problems: this.locateAll(hinted(found.filter((each) => !mended.has(each)))) };
    if (mended.size > 0) return { value, warnings: hinted(found).map((each) => ({ ...each, warning: true })) };
    this.passed = { schema, json: JSON.stringify(value) };
    return { value };
  }

  locateAll(flaws: Flaw[]): Problem[] {
    return flaws.map((flaw) => this.locate(flaw)).sort((a, b) => a.line - b.line || a.column - b.column);
  }

  /** A path that is not in the file is placed at the nearest value that is. */
  locate({ path, message, onKey, near, warning, code }: Flaw): Problem {
    const { key, node } = this.find(path);
    const isOneValue = isScalar(node) && node.range?.[0] !== node.range?.[1];
    const [start = 0, end = 0] = ((onKey || !isOneValue) && key ? key : node)?.range ?? [];
    const nearAt = near ? findWord(this.text.slice(start, end), near) : -1;
    const problem =
      near && nearAt >= 0
        ? this.problemAt(start + nearAt, near.length, message)
        : this.problemAt(start, end - start, message);
    return { ...problem, ...(warning && { severity: 'warning' }), ...(code && { code }) };
  }

  find(path: Path): { key?: Node; node?: Node } {
    let found: { key?: Node; node?: Node } = { node: this.document.contents ?? undefined };
    for (const step of path) {
      const parent = isAlias(found.node) ? found.node.resolve(this.document) : found.node;
      const pair = this.pairOf(parent, String(step));
      const item = isSeq(parent) ? parent.items[Number(step)] : undefined;
      if (pair && isNode(pair.key)) found = { key: pair.key, node: isNode(pair.value) ? pair.value : undefined };
      else if (isNode(item)) found = { node: item };
      else break;
    }
    return found;
  }

  /** A map's own, or else one that it merges in with `<<`. */
  private pairOf(node: unknown, name: string): Pair | undefined {
    const map = isAlias(node) ? node.resolve(this.document) : node;
    if (!isMap(map)) return undefined;
    const merged = map.items.flatMap(({ key, value }) =>
      isScalar(key) && typeof key.value === 'symbol' ? (isSeq(value) ? value.items : [value]) : [],
    );
    return (
      map.items.find(({ key }) => String(key) === name) ??
      merged.flatMap((each) => (each === node ? [] : (this.pairOf(each, name) ?? [])))[0]
    );
  }

  private versionedValue(): { value: JsonObject; flaw?: undefined } | { value?: undefined; flaw: Flaw } {
    let value: Json;
    try {
      value = this.document.toJS();
    } catch (error) {
      return { flaw: { path: [], message: t`${messageOf(error)}. Check the anchors (&name) and aliases (*name).` } };
    }
    if (!isObject(value) || value.spotter === undefined) {
      return { flaw: { path: [], message: t`This is not a Spotter file. Begin it with "spotter: ${formatVersion}".` } };
    }
    if (typeof value.spotter === 'number' && value.spotter > formatVersion) {
      const message = t`This file has format ${value.spotter}, and this Spotter reads format ${formatVersion}. Update Spotter.`;
      return { flaw: { path: ['spotter'], message } };
    }
    if (nestsDeeperThan(value, maxDepth)) {
      return {
        flaw: { path: [], message: t`The file nests over ${maxDepth} deep, or an alias contains itself. Flatten it.` },
      };
    }
    // A plain copy: YAML's tags can also make dates, sets and bytes.
    return { value: JSON.parse(JSON.stringify(value)) };
  }

  private pastingHint({ pos }: YAMLError): string | undefined {
    const line = this.text.split('\n')[this.lines.linePos(pos[0]).line - 1] ?? '';
    return pastingHints.find(([pattern]) => pattern.test(line))?.[1];
  }

  private withYamlHint(flaw: Flaw): Flaw {
    const { node } = this.find(flaw.path);
    const english = flaw.english ?? flaw.message;
    const readsAsOther = isScalar(node) ? node.value !== null : isMap(node) && node.flow;
    if (/ must be (a number|an integer|true or false), but it is the string "([\d.]+|true|false)"/.test(english)) {
      return { ...flaw, message: t`${flaw.message} Remove the quotes.` };
    }
    const wantsText = / must be a string[^,]*, but/.test(english);
    return wantsText && readsAsOther ? { ...flaw, message: t`${flaw.message} Put it in quotes.` } : flaw;
  }

  private problemAt(offset: number, length: number, message: string): Problem {
    const { line, col } = this.lines.linePos(offset);
    const restOfLine = this.text.slice(offset, offset + length).split(/\r?\n/)[0] ?? '';
    return {
      file: this.file,
      line: line || 1,
      column: col || 1,
      length: restOfLine.length || 1,
      severity: 'error',
      message,
    };
  }
}

/** A key of the format that is left with no value, as when its lines are commented out, counts as absent. */
function dropEmptyKeys(value: Json | undefined, schema: Json | undefined, root: JsonObject): void {
  if (!isObject(schema)) return;
  const defined = isObject(root.definitions)
    ? root.definitions[String(schema.$ref).replace('#/definitions/', '')]
    : undefined;
  for (const other of [defined, schema.else]) dropEmptyKeys(value, other, root);
  if (Array.isArray(value)) for (const item of value) dropEmptyKeys(item, schema.items, root);
  if (!isObject(value) || !isObject(schema.properties)) return;
  for (const [key, child] of Object.entries(schema.properties)) {
    if (value[key] === null) delete value[key];
    else dropEmptyKeys(value[key], child, root);
  }
}

/** Where a name stands on its own, rather than inside a longer one. */
function findWord(text: string, word: string): number {
  const whole = text.search(new RegExp(`(?<![\\w:$])${escapeRegExp(word)}(?!\\w)`));
  return whole >= 0 ? whole : text.indexOf(word);
}
