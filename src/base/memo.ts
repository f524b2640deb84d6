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

/** The same for objects that never change, for as long as each lives. */
export function memoByObject<Key extends object, T>(compute: (key: Key) => T): (key: Key) => T {
  const known = new WeakMap<Key, T>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as T;
  };
}
