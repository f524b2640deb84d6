import { join } from 'node:path';
import { BadFile } from '../../base/problems';
import { threadChannel } from '../../base/workers/channels';
import { Client } from '../../base/workers/client';
import type { HistorySource } from './history-source';
import type { History } from './read-history';
import type { ImportApi } from './worker';

/** `readHistory` for the editor, whose thread a long text would hold for most of a second. */
export async function readHistoryInWorker(dist: string, source: HistorySource, file: string): Promise<History> {
  const worker = new Client<ImportApi>(threadChannel(join(dist, 'import-worker.js')));
  try {
    const answer = await worker.ask('read', { source, file });
    if ('problems' in answer) throw new BadFile(answer.problems);
    return answer;
  } finally {
    await worker.end();
  }
}
