import type { Controller } from '../../conversation/controller';
import type { StartingSnapshot } from '../../core/log/data-state';
import { isServer } from '../../core/ports/database-source';
import { ageNotice, type DataAge } from '../../views/data/data-age';
import type { Flags } from './options';
import { report, stoppable } from './terminal';

export const freshFlag = ['--fresh', 'take a new copy of a PostgreSQL database first'] as const;

/** A server's data, for the next conversation or call. A file needs no such step: it is always read as it is. */
export async function prepareData(controller: Controller, { fresh }: Flags): Promise<StartingSnapshot | null> {
  const agent = await controller.agent();
  if (!isServer(agent.database)) return null;
  const abort = new AbortController();
  return stoppable(
    () => abort.abort(),
    () => controller.takeSnapshot(agent, { need: fresh ? 'fresh' : undefined, signal: abort.signal }),
  );
}

/** `mayRenew` is for a command that takes --fresh. */
export function reportAge(age: DataAge | undefined, mayRenew = false): void {
  if (!age) return;
  const isOld = age.kind === 'copy' && Date.now() - Date.parse(age.takenAt) >= 60_000;
  report(`${ageNotice(age)}${isOld && mayRenew ? ' --fresh takes a new copy.' : ''}`, 'plain');
}
