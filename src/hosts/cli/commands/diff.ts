import { summarize } from '../../../base/text';
import type { DiffPart } from '../../../base/text-diff';
import type { OpenAgent } from '../../../conversation/open-agent';
import { literalOf } from '../../../data/display/values';
import { compareBranches, compareData, comparisonReport } from '../../../features/compare/comparison';
import { type RowsView, rowsView } from '../../../features/compare/rows-view';
import { type ComparisonView, comparisonView, type StepView } from '../../../features/compare/view';
import { printDiffs } from '../diff-lines';
import type { Flags } from '../options';
import { agentCommand, jsonFlag, withAgent } from '../program';
import { print, printJson, report } from '../terminal';
import { indent } from '../transcript';

const tones = { A: 'error', B: 'good' } as const;

export function addDiffCommand(): void {
  agentCommand('diff', 'compare two branches: agent file, steps, answers, rows and cost')
    .argument('<first>', 'a branch, shown as A')
    .argument('<second>', 'another, of any conversation, shown as B')
    .option(...jsonFlag)
    .action((path, first, second, flags) => withAgent(path, (agent) => diff(agent, first, second, flags)));
}

async function diff({ controller }: OpenAgent, first: string, second: string, flags: Flags): Promise<number> {
  const comparison = await compareBranches(controller, first, second);
  for (const notice of comparison.notices) report(notice, 'warning');
  const data = await compareData(controller.data, comparison);
  if (flags.json) printJson(comparisonReport(comparison, data));
  else printComparison(comparisonView(comparison), rowsView(comparison, data));
  return 'error' in data ? 1 : 0;
}

const textOf = (parts: DiffPart[]): string => parts.map(({ text }) => text).join('');
const heading = (text: string): void => print(`\n${text}`, 'held');

function printComparison(view: ComparisonView, data: RowsView): void {
  for (const { letter, branch, name, status } of view.sides)
    print(`${letter}  ${branch}  ${name} · ${status}`, tones[letter]);
  print(view.verdict);

  heading(`${view.isProgram ? 'What the program told its model' : 'Agent file'} (- A, + B)`);
  const same = view.isProgram
    ? 'Both sent the same prompt and tool descriptions to the same model.'
    : 'Both ran with the same prompt, model, limits and tools.';
  if (view.agentFile.length === 0) print(`  ${same}`, 'plain');
  printDiffs(view.agentFile);

  heading('Steps');
  for (const { number, step, first, second, difference } of view.steps) {
    const label = String(step ?? '').padStart(4);
    if (difference) {
      print(`${label} ≠ ${difference}${number === view.firstDifference ? '  ← first difference' : ''}`, 'warning');
      if (first) printStep('A', first);
      if (second) printStep('B', second);
    } else {
      const titles = [...new Set([first?.title, second?.title])].join(' / ');
      const said = first?.isAnswer ? 'the answer' : first?.fields.map(({ parts }) => textOf(parts)).join(' · ');
      print(`${label} = ${summarize(`${titles}: ${said}`, 140)}`, 'plain');
    }
  }

  heading(view.sameAnswer ? 'Answers (the same words)' : 'Answers');
  for (const { letter, author, answer } of view.sides) {
    print(`  ${letter}  ${answer ? author : 'No answer.'}`, tones[letter]);
    if (answer) print(indent(textOf(answer), '     '));
  }

  heading('Rows');
  printData(data);

  heading('Tokens, cost and time');
  for (const { label, first, second, change } of [{ label: '', first: 'A', second: 'B', change: '' }, ...view.totals]) {
    print(`  ${label.padEnd(18)}${first.padStart(12)}${second.padStart(12)}${change.padStart(12)}`.trimEnd());
  }
}

function printStep(letter: 'A' | 'B', { title, id, isAnswer, fields }: StepView): void {
  print(`       ${letter}  ${title}  [${id}]`, tones[letter]);
  if (isAnswer) print('          The answer, shown below', 'plain');
  for (const { aspect, parts, differs } of fields) {
    print(indent(textOf(parts), aspect === 'calls' ? '          → ' : '          '), differs ? undefined : 'plain');
  }
}

function printData({ summary, notices, schema, tables }: RowsView): void {
  for (const notice of notices) print(`  ${notice}`, 'warning');
  printDiffs(schema);
  if (summary) print(`  ${summary}`, 'plain');
  for (const { table, summary: counts, columns, rows, omitted } of tables) {
    print(`  ${table}: ${counts}`);
    for (const versions of rows) {
      for (const { letter, cells } of versions) {
        const fields = cells.flatMap((cell, at) =>
          versions.length === 1 || cell.differs || at === 0 ? [`${columns[at]}: ${literalOf(cell)}`] : [],
        );
        print(
          `    ${versions.length === 1 ? `only ${letter}` : `  in ${letter}`}  ${fields.join(', ')}`,
          tones[letter],
        );
      }
    }
    if (omitted) print(`    ${omitted}`, 'plain');
  }
}
