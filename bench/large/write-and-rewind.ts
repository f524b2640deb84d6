/** Runs the agent that it is given, in a process of its own, and prints what that took. */
import { resolve } from 'node:path';
import { openAgent } from '../../src/compose';
import { turnsOf } from '../../src/core/log/fold';
import { placesIn } from '../../src/core/log/turns';
import { dataAtPlace } from '../../src/views/data/data-at-place';
import { median } from '../figures';

export interface Measured {
  writeMs: number;
  rewindMs: number;
  peakBytes: number;
}

async function measure(file: string, writes: number): Promise<Measured> {
  const { controller, dispose } = openAgent(file, { kind: 'cli', root: resolve('.') });
  const resultTimes: number[] = [];
  controller.onChange(
    (change) => change.kind === 'event' && change.event.type === 'result' && resultTimes.push(performance.now()),
  );
  const branch = await controller.run({ kind: 'ask', text: 'Add' }, { approvals: 'grant' });
  await controller.run({ kind: 'ask', text: 'Hello' });
  const { tree } = await controller.open(branch);
  const steps = placesIn(turnsOf(tree, branch)).filter(({ event }) => event.type === 'result' && event.call.changes);
  if (steps.length !== writes) throw new Error(`${steps.length} steps wrote, not ${writes}.`);
  const readAt = async (back: number): Promise<number> => {
    const began = performance.now();
    const job = {
      statements: ["SELECT * FROM socios WHERE socio_id = 'S001'"],
      parameters: {},
      maxRows: 1,
      maxBytes: 1000,
      foreignKeys: true,
      readOnly: true,
    };
    const { data } = dataAtPlace(tree, branch, steps.at(-1 - back)?.key);
    await controller.data.run(data, job, { seconds: 10, signal: new AbortController().signal });
    return performance.now() - began;
  };
  const rewinds: number[] = [];
  while (rewinds.length < 101) rewinds.push(await readAt(0).then(() => readAt(10)));
  await dispose();
  const writeMs = median(resultTimes.slice(1).map((time, index) => time - (resultTimes[index] ?? 0)));
  return { writeMs, rewindMs: median(rewinds), peakBytes: process.resourceUsage().maxRSS * 1024 };
}

void measure(process.argv[2] ?? '', Number(process.argv[3])).then((measured) => console.log(JSON.stringify(measured)));
