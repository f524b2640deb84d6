/** Runs an agent that reads, writes and reads again, and prints what the last two calls took. */
import { resolve } from 'node:path';
import { openAgent } from '../../src/compose';
import { rowCount } from '../../src/data/cells';

export interface UpdateAndRead {
  ms: number;
  changed: number;
  read: string;
}

async function measure(file: string): Promise<UpdateAndRead> {
  const { controller, dispose } = openAgent(file, { kind: 'cli', root: resolve('.') });
  const measured = { ms: 0, changed: 0, read: '' };
  let began: number | undefined;
  controller.onChange((change) => {
    if (change.kind !== 'event' || change.event.type !== 'result') return;
    began ??= performance.now();
    measured.ms = performance.now() - began;
    measured.changed += rowCount(change.event.call.changes);
    measured.read = change.event.call.text;
  });
  await controller.run({ kind: 'ask', text: 'Update' }, { approvals: 'grant' });
  await dispose();
  return measured;
}

void measure(process.argv[2] ?? '').then((measured) => console.log(JSON.stringify(measured)));
