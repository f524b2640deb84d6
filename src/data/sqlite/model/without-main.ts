import { nameOf, replaceTokens, sameName } from '../../sql/tokens';
import { tokenize } from '../dialect/tokenizer';

/** `main.account` would bypass a temporary stand-in. */
export function withoutMain(sql: string): string {
  const tokens = tokenize(sql);
  const qualifiers = tokens.flatMap((token, at) => {
    const dot = tokens[at + 1];
    return sameName(nameOf(token), 'main') && dot?.text === '.' ? [token, dot] : [];
  });
  // What is left of `main main..account` is another qualifier.
  return qualifiers.length > 0 ? withoutMain(replaceTokens(sql, qualifiers, () => ' ')) : sql;
}
