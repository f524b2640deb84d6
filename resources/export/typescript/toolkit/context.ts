/** Context values that come as text. SQLite ranks any text above any number, so "1" would pass `$level >= 5`. */

/** Reads the text as a value of the same type as `like`. An empty one stands for no value. */
export function typedLike(like: unknown, name: string, text: string): string | number | boolean {
  if (text === '') return text;
  if (typeof like === 'number') return numberOf(name, text);
  if (typeof like !== 'boolean') return text;
  if (!/^(true|false|1|0)$/i.test(text)) throw new Error(`${name} takes true or false.`);
  return /^(true|1)$/i.test(text);
}

/** The number in an environment variable, if that is set. */
export function numberIn(variable: string): number | null {
  const text = process.env[variable];
  return text ? numberOf(variable, text) : null;
}

function numberOf(name: string, text: string): number {
  if (/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) && Math.abs(Number(text)) < 2 ** 53) return Number(text);
  throw new Error(`${name} takes a number below 2^53.`);
}
