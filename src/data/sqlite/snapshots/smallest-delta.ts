import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { unlessFailing } from '../../../base/errors';
import { deltaBetween } from './delta';
import { type Chain, chainOf, isSound, lastOf, piecesOf } from './stored-snapshot';

const maxDeltasInChain = 4;
/** Of each kind, whole and delta. Each costs a read of the database. */
const basesTried = 3;
/** As a share of the file: above the first it is stored whole, and below the second no better base is sought. */
const [largestShare, smallShare] = [0.5, 0.01];

/**
 * Whole snapshots are tried first, and a later base must halve the delta. So a chain grows only after a large change,
 * and a state that was merely looked at is seldom kept as a base.
 */
export function smallestDelta(folder: string, bytes: Buffer): { delta: Buffer; chain: Chain } | undefined {
  const chains = newestChains(folder).filter(
    // A small database must not keep a large one on the disk.
    (chain) => chain.length <= maxDeltasInChain && chain.every((link) => link.bytes <= 2 * bytes.length),
  );
  const bases = [chains.filter(({ length }) => length === 1), chains.filter(({ length }) => length > 1)];
  let best: { delta: Buffer; chain: Chain } | undefined;
  for (const chain of bases.flatMap((kind) => kind.slice(0, basesTried))) {
    const delta = unlessFailing(() =>
      deltaFrom(chain, bytes, best ? best.delta.length / 2 : bytes.length * largestShare),
    );
    if (delta) best = { delta, chain };
    if (delta && delta.length <= bytes.length * smallShare) break;
  }
  return best;
}

function deltaFrom(chain: Chain, bytes: Buffer, maxBytes: number): Buffer | undefined {
  const delta = deltaBetween(lastOf(chain).snapshot, piecesOf(chain, bytes.length), bytes, maxBytes);
  return delta && isSound(chain) ? delta : undefined;
}

/** One that is damaged, or that another process has just deleted, is left out. */
function newestChains(folder: string): Chain[] {
  const names = unlessFailing(() => readdirSync(folder))?.filter((name) =>
    /^[0-9a-f]{64}\.sqlite(\.delta)?$/.test(name),
  );
  return (names ?? [])
    .flatMap(
      (name) =>
        unlessFailing(() => ({
          chain: chainOf(folder, name.slice(0, 64)),
          at: statSync(join(folder, name)).mtimeMs,
        })) ?? [],
    )
    .sort((one, other) => other.at - one.at)
    .map(({ chain }) => chain);
}
