import { keywordOf, type SqlToken } from './tokens';

const endsExpression = /^([,=<>|]|AND|OR|AS|SELECT|FROM|WHERE|SET|ON|BY|HAVING|LIMIT|LIKE|IN|BETWEEN|RETURNING)$/;

/**
 * The parameters that take part in a division, where SQL drops the fraction between two integers. Anywhere else a
 * whole number is best bound as an integer: as text, 7 would turn into "7.0".
 */
export function dividedParameters(sql: string, tokenize: (sql: string) => SqlToken[]): string[] {
  const tokens = sql.includes('/') ? tokenize(sql) : [];
  if (!tokens.some(({ text }) => text === '/')) return [];
  return tokens.flatMap(({ kind, text }, at) => {
    if (kind !== 'parameter') return [];
    const [before, after] = [tokens.slice(0, at).reverse(), tokens.slice(at + 1)];
    // Under a name of its own, it can be divided anywhere.
    const isRenamed = keywordOf(after[0]) === 'AS' && keywordOf(before[0]) !== '|';
    return isRenamed || reachesDivision(before, ')', '(') || reachesDivision(after, '(', ')') ? text : [];
  });
}

/** Looks outwards from an operand, through the brackets around it and past those beside it. */
function reachesDivision(tokens: SqlToken[], enters: string, leaves: string): boolean {
  let depth = 0;
  let hasEnded = false;
  for (const word of tokens.map(keywordOf)) {
    if (word === enters) depth++;
    else if (depth > 0) depth -= Number(word === leaves);
    else if (word === leaves) hasEnded = false;
    else if (word === '/' && !hasEnded) return true;
    else hasEnded ||= endsExpression.test(word);
  }
  return false;
}
