/** Outlives Spotter, to end a program and delete its copies. The system closes its input however Spotter dies. */
import { rm } from 'node:fs/promises';
import { killMarked, sendSignal } from '../../base/processes/kill-tree';
import { readMessages } from '../../base/processes/message-lines';
import type { Leftovers } from './cleaner';

let leftovers: Leftovers | undefined;

async function cleanUp({ mark, pid, group, folders }: Leftovers): Promise<void> {
  await killMarked(mark, pid);
  if (group) sendSignal(-group, 'SIGKILL');
  for (const folder of folders) await rm(folder, { recursive: true, force: true, maxRetries: 5 });
}

readMessages(process.stdin, { onMessage: (message) => (leftovers = message as Leftovers) });
process.stdin.on('close', () => leftovers && void cleanUp(leftovers));
