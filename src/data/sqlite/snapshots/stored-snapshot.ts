/** How a snapshot lies in its folder: whole, or as a chain of deltas that ends in a whole one. */
import { createHash } from 'node:crypto';
import { closeSync, existsSync, openSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../../base/errors';
import { readInto, readStart } from '../../../base/files/file-start';
import { t } from '../../../base/l10n';
import { maxDatabaseBytes } from '../files/file-state';
import { applyDelta, deltaHeaderBytes, deltaVersion, headerOf, type Piece } from './delta';

/** Far longer than any that is written, so that only a circle reaches it. */
const longestChain = 100;
const pieceBytes = 2 ** 22;

export interface Link {
  snapshot: string;
  path: string;
  /** Of the database, and not of the file. */
  bytes: number;
}

/** The whole snapshot first, then each delta in the order in which it applies. */
export type Chain = [Link, ...Link[]];

export function wholeFile(folder: string, snapshot: string): string {
  return join(folder, `${snapshot}.sqlite`);
}

export function deltaFile(folder: string, snapshot: string): string {
  return join(folder, `${snapshot}.sqlite.delta`);
}

export function nextStep(): string {
  return t`Restore it from a backup, or start a new conversation.`;
}

export function damaged(path: string): UserError {
  return new UserError(() => t`This conversation's copy of the database, ${path}, is damaged. ${nextStep()}`);
}

export function chainOf(folder: string, snapshot: string, later: Link[] = []): Chain {
  const [whole, path] = [wholeFile(folder, snapshot), deltaFile(folder, snapshot)];
  if (existsSync(whole) || !existsSync(path)) return [{ snapshot, path: whole, bytes: statSync(whole).size }, ...later];
  const header = headerOf(readStart(path, deltaHeaderBytes));
  if (header && header.spotter > deltaVersion) {
    throw new UserError(
      () =>
        t`This conversation has format ${header.spotter}, and this Spotter reads format ${deltaVersion}. Update Spotter to open ${path}.`,
    );
  }
  if (!header || header.bytes > 2 * maxDatabaseBytes || later.length > longestChain) throw damaged(path);
  return chainOf(folder, header.base, [{ snapshot, path, bytes: header.bytes }, ...later]);
}

export function lastOf(chain: Chain): Link {
  return chain.at(-1) ?? chain[0];
}

/** The first `total` bytes, unchecked, with zeros past the end. Each piece takes the place of the one before. */
export function* piecesOf(chain: Chain, total = lastOf(chain).bytes, size = pieceBytes): Generator<Piece> {
  const deltas = chain.slice(1).map(({ path, bytes }) => ({ delta: readFileSync(path), bytes }));
  const room = Buffer.allocUnsafeSlow(Math.min(size, total));
  const file = openSync(chain[0].path, 'r');
  try {
    for (let offset = 0; offset < total; offset += size) {
      const piece = room.subarray(0, total - offset);
      piece.fill(0, readInto(file, piece, offset));
      for (const { delta, bytes } of deltas) {
        applyDelta([piece, offset], delta);
        piece.subarray(Math.max(0, bytes - offset)).fill(0);
      }
      yield [piece, offset];
    }
  } finally {
    closeSync(file);
  }
}

export function isSound(chain: Chain): boolean {
  const hash = createHash('sha256');
  for (const [piece] of piecesOf(chain)) hash.update(piece);
  return hash.digest('hex') === lastOf(chain).snapshot;
}

export function hashOf(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}
