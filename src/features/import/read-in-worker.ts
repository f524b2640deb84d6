import { join } from 'node:path';
import { BadFile } from '../../base/problems';
import { inSlices } from '../../base/workers/slices';
import { WorkerClient } from '../../base/workers/worker-client';
import type { EventBody } from '../../core/log/events';
import type { HistorySource } from './history-source';
import type { History } from './read-history';
import type { ImportApi } from './worker';

/** `readHistory` for the editor, whose thread a long text would hold for most of a second. */
export async function readHistoryInWorker(dist: string, source: HistorySource, file: string): Promise<History> {
  const worker = new WorkerClient<ImportApi>(join(dist, 'import-worker.js'));
  try {
    const answer = await worker.ask('read', { source, file });
    if ('problems' in answer) throw new BadFile(answer.problems);
    return { ...answer, events: await inSlices(parseEach(answer.events)) };
  } finally {
    await worker.dispose();
  }
}

function* parseEach(texts: string[]): Generator<void, EventBody[]> {
  const events: EventBody[] = [];
  for (const text of texts) {
    events.push(JSON.parse(text));
    yield;
  }
  return events;
}
