/**
 * A process stores a snapshot before a log names it. So it first leaves a reservation in `.spotter`, which makes clean-up
 * spare new snapshots. It lasts until the process ends, or locks a log, which has the same effect.
 */
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessFailing } from '../base/errors';
import { ownerOnly } from '../base/files/file-modes';
import { hasOwnerEnded, ownerMark } from '../base/files/leftovers';

const prefix = 'reserved-';
const own = new Set<string>();

/** A folder that cannot take the reservation cannot take a snapshot either, and that is reported. */
export function reserveNewSnapshots(root: string): void {
  if (own.size === 0) process.once('exit', () => own.forEach(remove));
  own.add(ownFile(root));
  unlessFailing(() => writeFileSync(ownFile(root), '', { mode: ownerOnly }));
}

export function dropReservation(root: string): void {
  remove(ownFile(root));
}

/** Removes the reservations of killed processes, and counts those that are left. */
export function sweepReservations(root: string): number {
  let left = 0;
  for (const name of unlessFailing(() => readdirSync(root)) ?? []) {
    if (!name.startsWith(prefix)) continue;
    if (hasOwnerEnded(name)) remove(join(root, name));
    else left++;
  }
  return left;
}

function ownFile(root: string): string {
  return join(root, prefix + ownerMark);
}

function remove(reservation: string): void {
  unlessFailing(() => rmSync(reservation));
}
