/** Multiset difference: each of `others` removes one row with the same key. */
export function multisetDifference<T>(rows: T[], others: T[], keyOf: (row: T) => string): T[] {
  const amounts = new Map<string, number>();
  for (const key of others.map(keyOf)) amounts.set(key, (amounts.get(key) ?? 0) + 1);
  return rows.filter((row) => {
    const key = keyOf(row);
    const amount = amounts.get(key);
    if (amount) amounts.set(key, amount - 1);
    return !amount;
  });
}
