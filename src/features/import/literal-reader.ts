import { type Json, own } from '../../base/json';
import { formatNumber, t } from '../../base/l10n';
import { unescaped } from './escapes';
import { maxNesting, maxValues } from './limits';

/** Why the text at an offset is not a value. It is no Error: most are only printed lines, and a stack costs time. */
export class ReadFailure {
  constructor(
    readonly offset: number,
    readonly message: string,
    readonly isOverLimit = false,
  ) {}
}

const constants: Record<string, Json> = {
  true: true,
  True: true,
  false: false,
  False: false,
  null: null,
  None: null,
  undefined: null,
};
/** Values that JSON has no form for. They are kept as the text that was printed. */
const printedOnly =
  /-?(?:inf|nan|Infinity|NaN)\b|<\w[^<>\n]{0,200}>|\d{4}-\d\d-\d\dT[\d:.]{8,12}Z|\[(?:Getter|Function)[^[\]\n]{0,99}\]/y;
const printedTypes = /^(Decimal|UUID|PosixPath|WindowsPath|datetime\.\w+|zoneinfo\.ZoneInfo|tzutc|tzlocal)$/;
const numberPattern = /-?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?/y;
const namePattern = /[A-Za-z_$][\w$.]*/y;
const symbolPattern = /\[?Symbol\([^()\n]{0,99}\)\]?/y;
const quotePattern = /[bu]?['"`]/y;
const pastingHints: [RegExp, () => string][] = [
  [/^[“”‘’«]/, () => t`This is a typographic quote. Replace it with a straight one.`],
  [/^(\.\.\.|…)/, () => t`Part of the history was left out here. Copy all of it.`],
  [
    /^(Object|Array|[A-Z]\w*(Block|Message|Chunk))\]/,
    () => t`console.log left this part out. Print JSON.stringify(agent.messages) instead.`,
  ],
];

/** The class that each instance was printed with. */
export const printedClasses = new WeakMap<object, string>();

/** Reads values as JSON, Python's repr and pprint, and Node's inspect write them. Nothing is ever evaluated. */
export class LiteralReader {
  /** Where each list and object begins. */
  readonly offsets = new Map<object, number>();
  /** The keys met since the last `read`, which tell a broken history from other printed text. */
  readonly keys = new Set<string>();
  at = 0;
  private values = 0;

  constructor(private readonly text: string) {}

  /** Throws a ReadFailure. Afterwards `at` is past the value, or where reading stopped. */
  read(offset: number): Json {
    this.at = offset;
    this.keys.clear();
    return this.value(0);
  }

  /** The next character that is neither space nor comment. */
  peek(): string {
    while (this.match(/\s+|(?:#|\/\/)[^\n]*/y));
    return this.text.charAt(this.at);
  }

  private value(depth: number): Json {
    const first = this.peek();
    const start = this.at;
    this.checkLimits(depth);
    const printed = this.match(printedOnly);
    if (printed) return printed;
    if (first === '[') return this.recordOffset(this.items(']', depth), start);
    if (first === '{') return this.recordOffset(this.fields('}', ':', depth), start);
    if (first === '(') {
      // pprint wraps a long string in brackets. Only a comma makes a tuple of one.
      const items = this.items(')', depth);
      const isGroup =
        items.length === 1 &&
        !this.text
          .slice(start, this.at - 1)
          .trimEnd()
          .endsWith(',');
      return isGroup ? (items[0] ?? null) : this.recordOffset(items, start);
    }
    if (this.sees(quotePattern)) return this.strings();
    const digits = this.match(numberPattern);
    return digits ? numberOf(digits) : this.named(depth);
  }

  private named(depth: number): Json {
    const start = this.at;
    const name = this.match(namePattern) ?? '';
    const constant = own(constants, name);
    if (constant !== undefined) return constant;
    const isCalled = this.text[this.at] === '(';
    if (
      isCalled &&
      printedTypes.test(name) &&
      this.match(/\((?:[^()\n]|\((?:[^()\n]|\([^()\n]{0,99}\)){0,99}\)){0,300}\)/y)
    ) {
      return this.text.slice(start, this.at);
    }
    // An instance prints as its class and its fields: Name(field=…) in Python, and Name { field: … } in Node.
    if (/^[A-Z]/.test(name) && (this.sees(/\(\s*\w+=/y) || this.match(/ (?=\{)/y))) {
      const instance = isCalled ? this.fields(')', '=', depth) : this.fields('}', ':', depth);
      printedClasses.set(instance, name);
      return this.recordOffset(instance, start);
    }
    this.at = start;
    throw this.unexpected(
      name
        ? t`"${name.slice(0, 40)}" is code or unquoted text, and nothing is evaluated. Write the value itself.`
        : t`A value is missing here. Check the commas and brackets.`,
    );
  }

  private items(closer: string, depth: number): Json[] {
    const items: Json[] = [];
    this.each(closer, () => items.push(this.value(depth + 1)));
    return items;
  }

  private fields(closer: string, separator: string, depth: number): Record<string, Json> {
    const fields = new Map<string, Json>();
    this.each(closer, () => {
      const key = this.sees(quotePattern)
        ? this.strings()
        : (this.match(numberPattern) ?? this.match(symbolPattern) ?? this.match(namePattern));
      if (key === undefined) throw this.unexpected(t`A key is missing here. Check the commas and quotes.`);
      if (this.peek() !== separator) throw this.unexpected(t`"${separator}" is missing after the key. Add it.`);
      if (fields.has(key) && (key === 'role' || key === 'content')) {
        throw this.unexpected(t`"${key}" is given twice. Put each message between its own { and }.`);
      }
      this.at += 1;
      this.keys.add(key);
      fields.set(key, this.value(depth + 1));
    });
    return Object.fromEntries(fields);
  }

  private each(closer: string, readOne: () => void): void {
    this.at += 1;
    while (this.peek() !== closer) {
      readOne();
      if (this.peek() === ',') this.at += 1;
      else if (this.peek() !== closer) {
        throw this.unexpected(t`"," or "${closer}" is missing here. Check the commas, quotes and brackets.`);
      }
    }
    this.at += 1;
  }

  /** A long string is printed in pieces. Bytes become base64, as they are in JSON. */
  private strings(): string {
    const isBytes = this.text[this.at] === 'b';
    let whole = '';
    for (;;) {
      whole += this.string();
      this.peek();
      this.match(/\+\s*(?=['"`])/y);
      if (!this.sees(quotePattern)) break;
      this.checkLimits(0);
    }
    return isBytes ? Buffer.from(whole, 'latin1').toString('base64') : whole;
  }

  private string(): string {
    const start = this.at;
    const quote = this.match(quotePattern)?.at(-1);
    const from = this.at;
    for (; this.text[this.at] !== quote; this.at += this.text[this.at] === '\\' ? 2 : 1) {
      if (this.at >= this.text.length) throw this.unexpected('');
      if (this.text[this.at] === '\n') {
        throw new ReadFailure(
          start,
          t`This text is not closed on its line. Add its quote, or join the lines that a terminal broke.`,
        );
      }
    }
    const text = unescaped(this.text.slice(from, this.at++));
    if (text === undefined)
      throw new ReadFailure(start, t`This text has an incomplete \\x or \\u escape. Double its backslash.`);
    return text;
  }

  private checkLimits(depth: number): void {
    if (depth >= maxNesting) {
      throw new ReadFailure(this.at, t`The text nests over ${maxNesting} deep. Flatten it.`, true);
    }
    if (++this.values > maxValues) {
      const message = t`The text holds over ${formatNumber(maxValues)} values. Import a shorter history.`;
      throw new ReadFailure(this.at, message, true);
    }
  }

  private unexpected(message: string): ReadFailure {
    if (this.at >= this.text.length) {
      return new ReadFailure(this.text.trimEnd().length, t`The text ends before the history does. Copy all of it.`);
    }
    const ahead = this.text.slice(this.at, this.at + 40);
    return new ReadFailure(this.at, pastingHints.find(([pattern]) => pattern.test(ahead))?.[1]() ?? message);
  }

  private recordOffset<T extends object>(value: T, offset: number): T {
    this.offsets.set(value, offset);
    return value;
  }

  private sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.text);
  }

  private match(pattern: RegExp): string | undefined {
    if (!this.sees(pattern)) return undefined;
    const start = this.at;
    this.at = pattern.lastIndex;
    return this.text.slice(start, this.at);
  }
}

/** A number that a double would change, such as a long id, keeps its digits as text. */
function numberOf(digits: string): Json {
  const number = Number(digits);
  if (!Number.isFinite(number)) return digits;
  const isRounded = /^-?\d{16,}$/.test(digits) && String(number) !== digits;
  return isRounded ? digits : number;
}
