import type { Json } from '../../../../base/json';

export type Language = 'python' | 'typescript';

/** Code that is written as it is. It must never hold a user's text. */
export class Code {
  constructor(readonly text: string) {}
}

/** A call whose named arguments are keywords in Python, and one object in TypeScript. `callee` and `first` are code. */
export class FunctionCall {
  constructor(
    readonly callee: string,
    readonly named: SourceObject,
    readonly first?: string,
  ) {}
}

export type Source = Json | Code | FunctionCall | Source[] | SourceObject;
/** A member that is undefined is not written. */
export type SourceObject = { [key: string]: Source | undefined };

const width = 100;
const invisible = /[^\P{Cc}\n]|[\p{Cf}\p{Cs}\u2028\u2029]/gu;

/** A value as code. Its first line is not indented, and the others begin with `margin`. */
export function toSource(value: Source, language: Language, margin = ''): string {
  const isPython = language === 'python';
  const inner = margin + (isPython ? '    ' : '  ');
  const nested = (item: Source): string => toSource(item, language, inner);
  const members = (object: SourceObject, label: (key: string) => string): string[] =>
    Object.entries(object).flatMap(([key, item]) => (item === undefined ? [] : label(key) + nested(item)));
  const group = (open: string, items: string[], close: string, pad = ''): string => {
    const line = items.length > 0 ? `${open}${pad}${items.join(', ')}${pad}${close}` : open + close;
    const fits = !line.includes('\n') && inner.length + line.length <= width;
    return fits ? line : `${open}\n${items.map((item) => `${inner}${item},\n`).join('')}${margin}${close}`;
  };
  if (value instanceof Code) return value.text;
  if (value instanceof FunctionCall) {
    const { callee, named } = value;
    const first = value.first ? [value.first] : [];
    if (isPython) return group(`${callee}(`, [...first, ...members(named, (key) => `${key}=`)], ')');
    const object = toSource(named, language, margin);
    return `${callee}(${[...first, ...(object === '{}' ? [] : [object])].join(', ')})`;
  }
  if (typeof value === 'string') return isMultiline(value) ? multiline(value, language) : quote(value, language);
  if (Array.isArray(value)) return group('[', value.map(nested), ']');
  if (typeof value === 'object' && value !== null) {
    const pairs = members(value, (key) => `${keySource(key, language)}: `);
    return group('{', pairs, '}', isPython ? '' : ' ');
  }
  if (!isPython) return String(value);
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : `float("${value}")`;
  return value === null ? 'None' : value ? 'True' : 'False';
}

function keySource(key: string, language: Language): string {
  if (language === 'python') return quote(key, language);
  // Any other way of writing it would set the object's prototype.
  if (key === '__proto__') return "['__proto__']";
  return /^[A-Za-z_]\w*$/.test(key) ? key : quote(key, language);
}

/** Backslashes, and whatever a reader of the code could not see. */
function escapeText(text: string, language: Language): string {
  return text.replaceAll('\\', '\\\\').replace(invisible, (sign) => {
    const hex = (sign.codePointAt(0) ?? 0).toString(16);
    if (hex.length <= 4) return `\\u${hex.padStart(4, '0')}`;
    return language === 'python' ? `\\U${hex.padStart(8, '0')}` : `\\u{${hex}}`;
  });
}

function quote(text: string, language: Language): string {
  const [usual, other] = language === 'python' ? ['"', "'"] : ["'", '"'];
  const mark = text.split(usual).length > text.split(other).length ? other : usual;
  return mark + escapeText(text, language).replaceAll(mark, `\\${mark}`).replaceAll('\n', '\\n') + mark;
}

/** An editor may trim the space at the end of a line, so a text with any is written on one line. */
function isMultiline(text: string): boolean {
  return text.includes('\n') && !/[^\S\n]$/m.test(text);
}

function multiline(text: string, language: Language): string {
  const lines = escapeText(text, language);
  if (language === 'typescript') return `\`\\\n${lines.replace(/`|\$(?=\{)/g, '\\$&')}\``;
  return `"""\\\n${lines.replace(/"(?=""|"?$)/g, '\\"')}"""`;
}
