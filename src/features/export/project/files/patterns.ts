import type { JsonObject } from '../../../../base/json';
import { memoByText } from '../../../../base/memo';
import { entriesOf, mapSchemas } from '../../../../base/schema/parts';
import { toJavaScriptPattern } from '../../../../base/schema/pattern';
import type { Language } from './source-text';

/** A normalized schema, with patterns that the project's language reads as Spotter does. */
export function withPatternsFor(language: Language, schema: JsonObject): JsonObject {
  const convert = (pattern: string): string =>
    language === 'python' ? toPythonPattern(toJavaScriptPattern(pattern)) : toJavaScriptPattern(pattern);
  // jsonschema matches these itself, without the toolkit's `check_pattern`.
  const convertKey = (key: string): string => (language === 'python' ? `(?a:${convert(key)})` : convert(key));
  return mapSchemas(schema, (part) => ({
    ...part,
    ...(typeof part.pattern === 'string' && { pattern: convert(part.pattern) }),
    ...(part.patternProperties && {
      patternProperties: Object.fromEntries(
        entriesOf(part.patternProperties).map(([key, each]) => [convertKey(key), each]),
      ),
    }),
  }));
}

/** Python's `re` has no Unicode classes, and writes code points and named groups in its own way. */
export function toPythonPattern(pattern: string): string {
  let isInClass = false;
  return pattern.replace(/\\[pPu]\{[^}]*\}|\\k<\w+>|\\.|\(\?<(?![=!])|\[\^\]|[[\]]/gs, (token) => {
    if (token === '[^]' && !isInClass) return '[\\s\\S]';
    if (token === '[' && isInClass) return '\\[';
    if (/^[[\]]/.test(token)) isInClass = token === '[';
    if (/^\\p\{/i.test(token)) return isInClass ? rangesOf(token) : `[${rangesOf(token)}]`;
    if (token.startsWith('\\u{')) return escaped(Number.parseInt(token.slice(3), 16));
    if (token.startsWith('\\k<')) return `(?P=${token.slice(3, -1)})`;
    return token === '(?<' && !isInClass ? '(?P<' : token;
  });
}

const lastCode = 0x10ffff;

const rangesOf = memoByText(50, (unicodeClass) => {
  const test = new RegExp(unicodeClass, 'u');
  const has = (code: number): boolean => code <= lastCode && test.test(String.fromCodePoint(code));
  let ranges = '';
  for (let code = 0; code <= lastCode; code++) {
    if (!has(code)) continue;
    const first = code;
    while (has(code + 1)) code++;
    ranges += first === code ? escaped(code) : `${escaped(first)}-${escaped(code)}`;
  }
  return ranges;
});

function escaped(code: number): string {
  return code > 0xffff ? `\\U${code.toString(16).padStart(8, '0')}` : `\\u${code.toString(16).padStart(4, '0')}`;
}
