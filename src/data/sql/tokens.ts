export interface SqlToken {
  kind: 'word' | 'string' | 'identifier' | 'parameter' | 'symbol';
  text: string;
  offset: number;
}

/** SQL names ignore case. */
export function sameName(name: string | undefined, other: string | undefined): boolean {
  return name !== undefined && name.toLowerCase() === other?.toLowerCase();
}

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A keyword or bare name in upper case, or a symbol. Quoted text has no such form. */
export function keywordOf(token: SqlToken | undefined): string {
  if (token?.kind !== 'word' && token?.kind !== 'symbol') return '';
  // In upper case, a name such as `ſelect` would pass for a keyword.
  return /[\u0080-\uffff]/.test(token.text) ? token.text : token.text.toUpperCase();
}

/** The name that a token spells, without its quotes. */
export function nameOf({ kind, text }: SqlToken): string {
  if (kind !== 'identifier' && kind !== 'string') return text;
  const quote = text.charAt(0);
  return quote === '[' ? text.slice(1, -1) : text.slice(1, -1).replaceAll(quote + quote, quote);
}

/** The text from the first of these tokens to the last. */
export function textOf(sql: string, tokens: SqlToken[]): string {
  const [first, last] = [tokens[0], tokens.at(-1)];
  return first && last ? sql.slice(first.offset, last.offset + last.text.length) : '';
}

/** The text with some of its tokens, given in order, rewritten. */
export function replaceTokens(sql: string, tokens: readonly SqlToken[], replace: (token: SqlToken) => string): string {
  let [result, copied] = ['', 0];
  for (const token of tokens) {
    result += sql.slice(copied, token.offset) + replace(token);
    copied = token.offset + token.text.length;
  }
  return result + sql.slice(copied);
}
