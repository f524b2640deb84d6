/**
 * A snapshot as its differences from another, its base: a line of JSON, then runs of bytes, each after its offset and
 * its length. Runs are finer than pages, since one new row changes most of a small file's pages.
 */
import * as v from 'valibot';
import { parseJson } from '../../../base/json';

export const deltaVersion = 1;
/** No header is longer. */
export const deltaHeaderBytes = 256;

const Header = v.object({
  spotter: v.number(),
  base: v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/)),
  /** The size of the snapshot itself. */
  bytes: v.pipe(v.number(), v.integer(), v.minValue(0)),
});
export type DeltaHeader = v.InferOutput<typeof Header>;

const runHeaderBytes = 8;
/** Bytes are compared in blocks of each size in turn, but only inside a larger block that differs. */
const blockSizes = [65536, 4096, 256, 32];

/** A part of a database, and where it begins. */
export type Piece = [bytes: Buffer, offset: number];

/** Undefined when it is damaged. */
export function headerOf(delta: Buffer): DeltaHeader | undefined {
  const header = v.safeParse(Header, parseJson(delta.toString('latin1', 0, delta.indexOf('\n'))));
  return header.success ? header.output : undefined;
}

/** `before` are the base's pieces, as far as the end of `after`. Undefined when the runs would take over `maxBytes`. */
export function deltaBetween(
  base: string,
  before: Iterable<Piece>,
  after: Buffer,
  maxBytes: number,
): Buffer | undefined {
  const runs: { start: number; end: number }[] = [];
  let size = 0;
  const addRun = (start: number, end: number): void => {
    const last = runs.at(-1);
    size += end - start + (last?.end === start ? 0 : runHeaderBytes);
    if (last?.end === start) last.end = end;
    else runs.push({ start, end });
  };
  for (const [piece, offset] of before) {
    const search = (from: number, to: number, level: number): void => {
      const step = blockSizes[level] ?? 0;
      for (let start = from; start < to; start += step) {
        const end = Math.min(start + step, to);
        if (after.compare(piece, start - offset, end - offset, start, end) === 0) continue;
        if (level + 1 < blockSizes.length) search(start, end, level + 1);
        else addRun(start, end);
      }
    };
    search(offset, offset + piece.length, 0);
    if (size > maxBytes) return undefined;
  }

  const header = `${JSON.stringify({ spotter: deltaVersion, base, bytes: after.length } satisfies DeltaHeader)}\n`;
  const delta = Buffer.alloc(header.length + size);
  let at = delta.write(header);
  for (const { start, end } of runs) {
    at = delta.writeUInt32BE(end - start, delta.writeUInt32BE(start, at));
    at += after.copy(delta, at, start, end);
  }
  return delta;
}

/** Changes a piece of the base in place. Damage gives wrong bytes, and no error. */
export function applyDelta([piece, offset]: Piece, delta: Buffer): void {
  for (let at = delta.indexOf('\n') + 1; at + runHeaderBytes <= delta.length; ) {
    const [start, length] = [delta.readUInt32BE(at) - offset, delta.readUInt32BE(at + 4)];
    at += runHeaderBytes;
    if (start < piece.length && start + length > 0)
      piece.set(
        delta.subarray(at + Math.max(0, -start), at + Math.min(length, piece.length - start)),
        Math.max(0, start),
      );
    at += length;
  }
}
