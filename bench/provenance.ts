// Measures the provenance matcher on labelled answers, with the two examples' tools really run.
// Run with: npm run build && npx tsx bench/provenance.ts
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { openAgent } from '../src/compose';
import type { RunOptions } from '../src/conversation/commands';
import type { OpenAgent } from '../src/conversation/open-agent';
import type { Answer } from '../src/core/loop/gate';
import type { Span } from '../src/views/provenance/findings';
import { isUnsourced } from '../src/views/provenance/mentions';
import type { ReportedProvenance } from '../src/views/provenance/report';
import { reportOf } from '../src/views/report';

interface Scene {
  example: 'gym' | 'contracts';
  ask: string;
  calls: [name: string, input: object][];
  es?: string[];
  en?: string[];
}

/** `{+x}` is in a result, `{!x}` is invented, and `{=x}` is rightly worked out from results. */
interface Label extends Span {
  sign: string;
  text: string;
}

function readLabels(labelled: string): { text: string; labels: Label[] } {
  const labels: Label[] = [];
  const text = labelled.replace(/\{([+!=])([^}]+)\}/g, (_, sign: string, value: string, at: number) => {
    const start = at - 3 * labels.length;
    labels.push({ sign, text: value, start, end: start + value.length });
    return value;
  });
  return { text, labels };
}

/** The calls and the answer are played in the model's place, so no model is needed. */
async function play({ controller }: OpenAgent, scene: Scene, text: string): Promise<ReportedProvenance['mentions']> {
  const options: RunOptions = {
    model: { provider: 'script' },
    approvals: 'grant',
    breaksAt: ({ at }) => at === 'model',
  };
  const branch = await controller.run({ kind: 'ask', text: scene.ask }, options);
  const { tree } = await controller.open(branch);
  const reply = (answer: Answer): Promise<string> =>
    controller.run({ kind: 'answer', stop: tree.head(branch)?.id ?? '', answer }, options);
  for (const [name, input] of scene.calls)
    await reply({ action: 'playModel', calls: [{ name, json: JSON.stringify(input) }] });
  await reply({ action: 'playModel', text });
  const { provenance, steps } = reportOf(tree, branch);
  const isBroken = steps.some(
    (step) => step.kind === 'tool' && ['unknown_tool', 'invalid_input'].includes(step.outcome),
  );
  if (!provenance[0] || isBroken) throw new Error(`The scene "${scene.ask}" did not run as written.`);
  return provenance[0].mentions;
}

function overlap(a: Span, b: Span): boolean {
  return a.start < b.end && b.start < a.end;
}

async function measure(set: string, agents: Record<Scene['example'], OpenAgent>): Promise<void> {
  const scenes: Scene[] = parse(readFileSync(join('bench', 'provenance', `${set}.yaml`), 'utf8'));
  const tally = new Map<string, number>();
  const note = (name: string, miss?: string): void => {
    tally.set(name, (tally.get(name) ?? 0) + 1);
    if (miss) console.log(`  ${name}: ${miss}`);
  };
  console.log(`\n${set}`);
  for (const scene of scenes) {
    for (const language of ['es', 'en'] as const) {
      for (const { text, labels } of (scene[language] ?? []).map(readLabels)) {
        const mentions = await play(agents[scene.example], scene, text);
        const marks = mentions.filter(isUnsourced);
        const links = mentions.filter(({ origin }) => origin === 'result');
        note(`answers (${language})`);
        for (const label of labels) {
          const [isMarked, isLinked] = [marks, links].map((all) => all.some((each) => overlap(each, label)));
          if (label.sign === '+') isLinked ? note('in a result: linked') : note('in a result: not linked', label.text);
          else if (label.sign === '=') note('worked out');
          else if (isMarked) note('invented: marked');
          else note(isLinked ? 'invented: linked' : 'invented: passed over', label.text);
        }
        const signs = marks.map((mark) => labels.find((label) => overlap(label, mark))?.sign);
        for (const [index, sign] of signs.entries()) {
          if (sign !== '!') note(sign === '=' ? 'false marks: worked out' : 'false marks: other', marks[index]?.text);
        }
        if (signs.some((sign) => sign !== '!')) note('answers with a false mark');
      }
    }
  }
  console.table(Object.fromEntries([...tally].sort()));
}

async function main(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'spotter-bench-'));
  cpSync(join('resources', 'examples'), folder, { recursive: true });
  const open = (...path: string[]): OpenAgent => openAgent(join(folder, ...path), { kind: 'cli', root: process.cwd() });
  const agents = { gym: open('gym', 'gimnasio.agent.yaml'), contracts: open('contracts', 'contratos.agent.yaml') };
  try {
    for (const set of process.argv.length > 2 ? process.argv.slice(2) : ['development', 'held-out'])
      await measure(set, agents);
  } finally {
    await Promise.all(Object.values(agents).map((agent) => agent.dispose()));
    rmSync(folder, { recursive: true, force: true });
  }
}

void main();
