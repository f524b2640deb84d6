import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';

const decoders = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** The bytes as they were before this Content-Encoding. Undefined when it is not one that can be read. */
export function decoded(bytes: Readable, encoding: string | undefined): Readable | undefined {
  const name = encoding?.trim().toLowerCase() || 'identity';
  if (name === 'identity') return bytes;
  const decoder = decoders.get(name);
  // An error reaches whoever reads the result.
  return decoder && pipeline(bytes, decoder(), () => {});
}

/** An Accept-Encoding without those that cannot be read, such as zstd. */
export function readableEncodings(accepted: string): string {
  const isReadable = (entry: string): boolean => {
    const name = entry.replace(/;.*/, '').trim().toLowerCase();
    return name === 'identity' || decoders.has(name);
  };
  return accepted.split(',').filter(isReadable).join(',').trim() || 'identity';
}
