const longestKey = 100_000;

/** Remembers what a pure function gave for the last `most` texts. Callers share each result, and must not change it. */
export function memoByText<T>(most: number, compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    if (known.has(text)) return known.get(text) as T;
    const result = compute(text);
    if (known.size >= most) known.clear();
    if (text.length <= longestKey) known.set(text, result);
    return result;
  };
}
