/** Each of `others` takes away one row that is alike. */
export function without<T>(rows: T[], others: T[], likenessOf: (row: T) => string): T[] {
  const amounts = new Map<string, number>();
  for (const likeness of others.map(likenessOf)) amounts.set(likeness, (amounts.get(likeness) ?? 0) + 1);
  return rows.filter((row) => {
    const likeness = likenessOf(row);
    const amount = amounts.get(likeness);
    if (amount) amounts.set(likeness, amount - 1);
    return !amount;
  });
}
