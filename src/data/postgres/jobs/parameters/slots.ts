import { keywordOf, replaceTokens, type SqlToken } from '../../../sql/tokens';
import { tokenize } from '../../dialect/tokenizer';

/** One of the server's numbered parameters. */
export interface Slot {
  /** With its sign, as the tool wrote it. */
  name: string;
  offset: number;
  /** It is only asked whether it is null, which tells the server nothing of its type. */
  isNullTest: boolean;
  /** It is a column's whole new value. */
  isStored: boolean;
}

export interface Numbered {
  text: string;
  slots: Slot[];
}

/**
 * Each use of a name gets a number, and so a type, of its own: one type for all would cut the time off the second in
 * `day = :t::date AND at > :t`. But GROUP BY knows an expression again only by `shared` numbers.
 */
export function numberParameters(sql: string, shared: boolean): Numbered {
  const tokens = tokenize(sql);
  const slots: Slot[] = [];
  const numbers = new Map<SqlToken, number>();
  let clause = '';
  for (const [at, token] of tokens.entries()) {
    if (/^(SET|VALUES|SELECT|WHERE|WHEN|ON|RETURNING)$/.test(keywordOf(token))) clause = keywordOf(token);
    if (token.kind !== 'parameter') continue;
    const [before, after] = [keywordOf(tokens[at - 1]), tokens.slice(at + 1, at + 4).map(keywordOf)];
    const isNullTest =
      /^(IS (NOT )?NULL|ISNULL|NOTNULL)\b/.test(after.join(' ')) && /^([(,]|[A-Z]+)$/.test(before) && before !== 'ZONE';
    const isStored =
      (clause === 'SET' ? before === '=' : clause === 'VALUES' && /^[(,]$/.test(before)) &&
      /^([,)]|[A-Z]*)$/.test(after[0] ?? '');
    const slot = { name: token.text, offset: token.offset, isNullTest, isStored };
    const same = shared ? slots.findIndex((each) => each.name === slot.name && each.isNullTest === isNullTest) : -1;
    numbers.set(token, same < 0 ? slots.push(slot) : same + 1);
  }
  // The space keeps `LIMIT:n` from becoming one word.
  const numberOf = (token: SqlToken): string =>
    `${/[\w$]/.test(sql.charAt(token.offset - 1)) ? ' ' : ''}$${numbers.get(token)}`.padEnd(token.text.length);
  return { text: replaceTokens(sql, [...numbers.keys()], numberOf), slots };
}
