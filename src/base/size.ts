/** Roughly how long a value is when written out, found without writing it. */
export function charactersIn(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 4;
  if (ArrayBuffer.isView(value)) return value.byteLength;
  let sum = 0;
  if (Array.isArray(value)) for (const part of value) sum += charactersIn(part);
  else for (const name in value) sum += charactersIn(value[name as keyof object]);
  return sum;
}
