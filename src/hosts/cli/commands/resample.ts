import type { OpenAgent } from '../../../conversation/open-agent';
import { modelLabel } from '../../../core/model-names';
import { checkedTimes, defaultTimes, maxTimes, planResample } from '../../../features/resample/plan';
import { resampleReport, resampleResult } from '../../../features/resample/report';
import { type SamplesByRequest, sample } from '../../../features/resample/sampling';
import { type ResampleView, resampleView } from '../../../features/resample/view';
import { printDiffs } from '../diff-lines';
import { prepareModel } from '../model-setup';
import { type Flags, runOptionsOf } from '../options';
import { agentCommand, jsonFlag, withAgent } from '../program';
import { print, printJson, report, stoppable } from '../terminal';

const columnWidth = 22;

export function addResampleCommand(): void {
  agentCommand('resample', "ask one model step many times, as recorded and with today's file; no tool runs")
    .argument('<step>', 'the id of a model step, which "spotter show" prints')
    .option('--times <n>', `how many times to ask on each side, up to ${maxTimes}`, String(defaultTimes))
    .option('--model <provider[:id]>', 'ask this model on both sides')
    .option('--download', 'download a missing local model without asking')
    .option(...jsonFlag)
    .action((path, step, flags) => withAgent(path, (agent) => resample(agent, step, flags)));
}

async function resample(agent: OpenAgent, step: string, flags: Flags & { times: string }): Promise<number> {
  const times = checkedTimes(flags.times);
  const { model: chosen } = await runOptionsOf(agent.controller, flags);
  const plan = await planResample(agent.controller, step, chosen);
  for (const model of new Map(plan.sides.map(({ request }) => [modelLabel(request.model), request.model])).values()) {
    await prepareModel(agent, model, flags.download ?? false);
  }
  const tallies: SamplesByRequest = new Map();
  const abort = new AbortController();
  await stoppable(
    () => abort.abort(),
    () => sample(plan, tallies, agent.controller, { times, signal: abort.signal, onProgress }),
  );
  const { aborted } = abort.signal;
  if (aborted) report('\nStopped. What had arrived is counted.', 'warning');
  const findings = resampleResult(plan, tallies);
  if (flags.json) printJson(resampleReport(plan, findings, aborted));
  else printResult(resampleView(plan, findings));
  return findings.sides.every(({ replies }) => replies.length === times) ? 0 : 1;
}

function onProgress(done: number, total: number): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\u001b[KAsked ${done} of ${total}${done === total ? '\n' : ''}`);
  else if (done % 10 === 0 || done === total) report(`Asked ${done} of ${total}`);
}

function printResult({ question, moment, sides, changes, unchanged, rows, verdict, cautions }: ResampleView): void {
  print(`> ${question}`, 'held');
  print(`${moment}\n`, 'plain');
  print(unchanged ?? 'What the model reads differently (- as recorded, + today)');
  printDiffs(changes);
  const columns = (cells: string[]): string => cells.map((cell) => cell.padEnd(columnWidth)).join('');
  if (rows.length > 0) print(`\n${columns(sides.map(({ title }) => title))}Choice`, 'held');
  for (const { label, isVariant, badges, shares } of rows) {
    const cells = shares.map(({ text, range }) => (isVariant || !text ? `  ${text}` : `${text} (${range})`));
    const notes = badges.map((badge) => `  [${badge}]`).join('');
    print(`${columns(cells)}${isVariant ? '  ' : ''}${label}${notes}`, isVariant ? 'plain' : undefined);
  }
  print('');
  if (verdict) print(verdict);
  for (const caution of cautions) print(caution, 'warning');
  for (const { title, model, facts, errors } of sides) {
    print(`${title}: ${model} · ${facts}`, 'plain');
    for (const error of errors) print(`  ${error}`, 'error');
  }
}
