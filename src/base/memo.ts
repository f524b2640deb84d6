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

/**
 * Remembers what a function gave for an object that never changes, such as an event, for as long as that lives. Any
 * further arguments must follow from the object.
 */
export function memoByObject<Key extends object, Rest extends unknown[], T>(
  compute: (key: Key, ...rest: Rest) => T,
): (key: Key, ...rest: Rest) => T {
  const known = new WeakMap<Key, T>();
  return (key, ...rest) => {
    if (!known.has(key)) known.set(key, compute(key, ...rest));
    return known.get(key) as T;
  };
}
