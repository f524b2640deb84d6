import { keywordOf, type SqlToken } from '../../sql/tokens';
import { identifierOf, isReserved } from '../dialect/names';

/* What the text of a statement, or of a function's body, shows by itself. */

/** A name, with what stands before its dot. */
export interface Mention {
  name: string;
  qualifier?: string;
}

export function isCall(tokens: SqlToken[], at: number): boolean {
  return tokens[at + 1]?.text === '(';
}

export function mentionAt(tokens: SqlToken[], at: number): Mention {
  const name = identifierOf(tokens[at]);
  return tokens[at - 1]?.text === '.' ? { name, qualifier: identifierOf(tokens[at - 2]) } : { name };
}

/** The target of each write. Its name is empty where it has none, as for `nextval`, or the text does not show it. */
export function writesIn(tokens: SqlToken[]): Mention[] {
  const words = tokens.map(keywordOf);
  const endOfName = (start: number): number => {
    let at = words[start] === 'ONLY' ? start + 1 : start;
    while (words[at + 1] === '.') at += 2;
    return at;
  };
  const target = (start: number): Mention[] => [mentionAt(tokens, endOfName(start))];
  return words.flatMap((word, at): Mention[] => {
    const [before = ';', next] = [words[at - 1], words[at + 1]];
    if (/^(nextval|setval)$/.test(identifierOf(tokens[at])) && isCall(tokens, at)) return [{ name: '' }];
    // None of these words is reserved, so each can be a column's name as well.
    if (!/^([;()>]|BEGIN|ATOMIC|THEN|ELSE|LOOP|IN|QUERY|EXPLAIN|ANALY[SZ]E|VERBOSE|)$/.test(before)) return [];
    if (word === 'INSERT' || word === 'MERGE') return next === 'INTO' ? target(at + 2) : [];
    if (word === 'DELETE') return next === 'FROM' ? target(at + 2) : [];
    if (word === 'UPDATE') {
      const end = endOfName(at + 1);
      const isCutShort = next === undefined || next === ';' || next === '%';
      return words.slice(end + 1, end + 5).includes('SET') || isCutShort ? target(at + 1) : [];
    }
    if (word !== 'TRUNCATE' || !/^(;|BEGIN|THEN|ELSE|LOOP)$/.test(before)) return [];
    if (isReserved(tokens[at + 1]) && next !== 'TABLE' && next !== 'ONLY') return [];
    const end = words.indexOf(';', at);
    return words.slice(at, end < 0 ? undefined : end).map((_, step) => mentionAt(tokens, at + step + 1));
  });
}

/** The tokens of each FOR UPDATE, FOR SHARE and the like. */
export function rowLocksIn(tokens: SqlToken[]): SqlToken[] {
  const shape = (token: SqlToken): string => keywordOf(token) || 'NAME';
  return tokens.flatMap((token, at) => {
    if (keywordOf(token) !== 'FOR') return [];
    const rest = `${tokens.slice(at).map(shape).join(' ')} `;
    const clause = /^FOR (UPDATE|NO KEY UPDATE|SHARE|KEY SHARE) (OF \S+ (, \S+ )*)?(NOWAIT |SKIP LOCKED )?/.exec(rest);
    return clause ? tokens.slice(at, at + clause[0].trim().split(' ').length) : [];
  });
}
