import {
  Composer,
  type CST,
  type Document,
  isMap,
  isPair,
  isScalar,
  Lexer,
  LineCounter,
  Parser,
  visit,
  YAMLParseError,
} from 'yaml';
import { isBigInteger } from '../../base/json';
import { formatNumber, t } from '../../base/l10n';

export const maxDepth = 64;
/** The library looks through the whole file for each one. */
const maxAliases = 1000;

/** An error with this code has a whole message. */
export const overLimit = 'RESOURCE_EXHAUSTION';

export interface ParsedYaml {
  document: Document.Parsed;
  lines: LineCounter;
}

/** The library's `parseDocument`, without the cases in which it takes minutes. */
export function parseYaml(text: string): ParsedYaml {
  const lines = new LineCounter();
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  let isTooDeep = false;
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    isTooDeep = parser.stack.length > maxDepth * 2;
    if (isTooDeep) break;
  }
  for (const token of parser.end()) tokens.push(token);
  // The library's own search for a repeated key compares each key with every other.
  const composer = new Composer({ merge: true, logLevel: 'error', uniqueKeys: false });
  const [document, second] = composer.compose(tokens, true, text.length);
  if (!document) throw new Error('The composer was asked for a document.');
  if (/\d{16}/.test(text)) keepDigits(document);
  const { errors } = document;
  if (second) errors.push(new YAMLParseError([second.range[0], second.range[1]], 'MULTIPLE_DOCS', ''));
  const found = isTooDeep
    ? errorAt(parser.offset - 1, overLimit, t`The file nests over ${maxDepth} deep. Flatten it.`)
    : firstFlawOf(document);
  if (found && (isTooDeep || found.pos[0] < (errors[0]?.pos[0] ?? text.length))) errors.unshift(found);
  return { document, lines };
}

/** An id that a number would round is read as its digits. A schema's bounds must stay numbers. */
function keepDigits(document: Document.Parsed): void {
  visit(document, {
    Scalar(_, scalar, path) {
      const parent = path.at(-1);
      const isBound = isPair(parent) && /^(exclusiveM|m)(in|ax)/.test(String(parent.key));
      if (!isBound && isBigInteger(scalar.source)) scalar.value = scalar.source;
    },
  });
}

function errorAt(offset: number, code: YAMLParseError['code'], message: string): YAMLParseError {
  return new YAMLParseError([offset, offset + 1], code, message);
}

function firstFlawOf(document: Document.Parsed): YAMLParseError | undefined {
  const keysOf = new Map<unknown, Set<unknown>>();
  let aliases = 0;
  let found: YAMLParseError | undefined;
  visit(document, {
    Pair(_, { key }, path) {
      if (!isScalar(key)) return undefined;
      const keys = (isMap(path.at(-1)) && keysOf.get(path.at(-1))) || new Set();
      if (keys.has(key.value)) found = errorAt(key.range?.[0] ?? 0, 'DUPLICATE_KEY', 'Map keys must be unique');
      keysOf.set(path.at(-1), keys.add(key.value));
      return found && visit.BREAK;
    },
    Alias(_, { range }) {
      if (++aliases <= maxAliases) return undefined;
      const message = t`The file has over ${formatNumber(maxAliases)} aliases. Write some of their values out.`;
      found = errorAt(range?.[0] ?? 0, overLimit, message);
      return visit.BREAK;
    },
  });
  return found;
}
