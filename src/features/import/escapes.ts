const simple: Record<string, string> = {
  '\n': '',
  '\\': '\\',
  "'": "'",
  '"': '"',
  '`': '`',
  '/': '/',
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/**
 * The text between the quotes of a Python or JSON string. Only `\/` differs between the two, and Python never prints
 * it. An unknown escape keeps its backslash, as in Python. Undefined when a numbered escape is incomplete.
 */
export function unescaped(body: string): string | undefined {
  let isWhole = true;
  const text = body.replace(/\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-7]{1,3}|.)/gs, (all, code: string) => {
    if (/^[0-7]/.test(code)) return String.fromCharCode(Number.parseInt(code, 8));
    if (!'xuU'.includes(code.charAt(0))) return simple[code] ?? all;
    const point = Number.parseInt(code.slice(1), 16);
    if (point <= 0x10ffff) return String.fromCodePoint(point);
    isWhole = false;
    return all;
  });
  return isWhole ? text : undefined;
}
