/** Roughly how long a value is when written out, found without writing it. */
export function charactersIn(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 4;
  if (ArrayBuffer.isView(value)) return value.byteLength;
  let sum = 0;
  for (const part of Array.isArray(value) ? value : Object.values(value)) sum += charactersIn(part);
  return sum;
}
