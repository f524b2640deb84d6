import type { Json } from '../../../../base/json';

export type Language = 'python' | 'typescript';

/** Code of our own, written as it is. Users' text never goes in here. */
export class Code {
  constructor(readonly text: string) {}
}

/** Named fields: a call with keywords in Python, and in TypeScript an object, passed to `callee` if there is one. */
export class Fields {
  constructor(
    readonly callee: string,
    readonly fields: Record<string, Source | undefined>,
  ) {}
}

export type Source = Json | Code | Fields | Source[] | { [key: string]: Source };

const width = 100;
const invisible = /[^\P{Cc}\n]|[\p{Cf}\p{Cs}\u2028\u2029]/gu;

/** A value as code. Its first line goes on from wherever the caller is; the others begin with `margin`. */
export function sourceOf(value: Source, language: Language, margin = ''): string {
  const isPython = language === 'python';
  const inner = margin + (isPython ? '    ' : '  ');
  const of = (item: Source): string => sourceOf(item, language, inner);
  const group = (open: string, items: string[], close: string, pad = ''): string => {
    const line = items.length > 0 ? `${open}${pad}${items.join(', ')}${pad}${close}` : open + close;
    const fits = !line.includes('\n') && inner.length + line.length <= width;
    return fits ? line : `${open}\n${items.map((item) => `${inner}${item},\n`).join('')}${margin}${close}`;
  };
  if (value instanceof Code) return value.text;
  if (value instanceof Fields) {
    const given = Object.entries(value.fields).filter((entry): entry is [string, Source] => entry[1] !== undefined);
    const items = given.map(([key, item]) => {
      if (isPython) return `${snakeCase(key)}=${of(item)}`;
      return item instanceof Code && item.text === key ? key : `${key}: ${of(item)}`;
    });
    if (isPython) return group(`${value.callee}(`, items, ')');
    return value.callee ? group(`${value.callee}({`, items, '})', ' ') : group('{', items, '}', ' ');
  }
  if (typeof value === 'string') return blockOf(value, language, margin, inner) ?? quoted(value, language);
  if (Array.isArray(value)) return group('[', value.map(of), ']');
  if (typeof value === 'object' && value !== null) {
    const items = Object.entries(value).map(([key, item]) => `${keyOf(key, language)}: ${of(item)}`);
    return group('{', items, '}', isPython ? '' : ' ');
  }
  if (!isPython) return String(value);
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : `float("${value}")`;
  return value === null ? 'None' : value ? 'True' : 'False';
}

/** Whether the code for this value calls `dedent`, which the file must then import. */
export function needsDedent(value: Source): boolean {
  if (typeof value === 'string') return isBlock(value);
  if (typeof value !== 'object' || value === null || value instanceof Code) return false;
  return Object.values(value instanceof Fields ? value.fields : value).some((item) => needsDedent(item ?? null));
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function keyOf(key: string, language: Language): string {
  if (language === 'python') return quoted(key, language);
  // Any other way of writing it would set the object's prototype.
  if (key === '__proto__') return "['__proto__']";
  return /^[A-Za-z_]\w*$/.test(key) ? key : quoted(key, language);
}

/** Backslashes, and whatever a reader of the code could not see. */
function escaped(text: string, language: Language): string {
  return text.replaceAll('\\', '\\\\').replace(invisible, (sign) => {
    const hex = (sign.codePointAt(0) ?? 0).toString(16);
    if (hex.length <= 4) return `\\u${hex.padStart(4, '0')}`;
    return language === 'python' ? `\\U${hex.padStart(8, '0')}` : `\\u{${hex}}`;
  });
}

function quoted(text: string, language: Language): string {
  const [usual, other] = language === 'python' ? ['"', "'"] : ["'", '"'];
  const quote = text.split(usual).length > text.split(other).length ? other : usual;
  return quote + escaped(text, language).replaceAll(quote, `\\${quote}`).replaceAll('\n', '\\n') + quote;
}

/** Several lines that come back exactly after being indented and dedented. */
function isBlock(text: string): boolean {
  return /^\S[^\n]*\n/.test(text) && !/[^\S\n]$|[^\P{Cc}\n\t]/mu.test(text);
}

function blockOf(text: string, language: Language, margin: string, inner: string): string | undefined {
  if (!isBlock(text)) return undefined;
  const lines = escaped(text, language).replace(/(^|\n)(?=[^\n])/g, `$1${inner}`);
  if (language === 'typescript') return `dedent(\`\n${lines.replace(/`|\$(?=\{)/g, '\\$&')}\`)`;
  // Python's dedent empties a last line that holds only the margin.
  return `dedent("""\\\n${lines.replace(/"(?=""|"?$)/g, '\\"')}${text.endsWith('\n') ? margin : ''}""")`;
}
