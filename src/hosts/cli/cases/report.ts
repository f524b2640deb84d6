import { isAbsolute, relative } from 'node:path';
import { countedInEnglish, summarize } from '../../../base/text';
import { textDiff } from '../../../base/text-diff';
import { callsIn } from '../../../core/log/turns';
import type { Mismatch } from '../../../features/cases/case';
import { stubbedToolsNote } from '../../../features/cases/recording/stubbed-tools';
import {
  type CaseResult,
  placeOf,
  rateText,
  spendingIn,
  verdictMessage,
  warningsOf,
  wilsonInterval,
} from '../../../features/cases/results';
import { spendingText } from '../../../views/spending';
import type { Tone } from '../../../views/tone';
import { print } from '../terminal';
import { indent } from '../transcript';

const marks: Record<CaseResult['status'], [string, Tone]> = {
  passed: ['✓', 'good'],
  failed: ['✗', 'error'],
  stale: ['~', 'warning'],
};
const margin = '      ';

/** Relative to the working folder, if the file is inside it. */
export function displayPath(file: string): string {
  const path = relative('.', file);
  return path.startsWith('..') || isAbsolute(path) ? file : path;
}

export function quoted(path: string): string {
  return /^[\p{L}\p{N}_./\\:-]+$/u.test(path) ? path : `"${path}"`;
}

function printDiff(title: string, { expected, actual }: Mismatch): void {
  print(margin + title, 'plain');
  for (const line of textDiff(expected.trimEnd(), actual.trimEnd()).split('\n')) {
    print(margin + line, line[0] === '-' ? 'error' : line[0] === '+' ? 'good' : 'plain');
  }
}

/** What went wrong, below a case's line. */
export function printDetails({ failure, difference, hasBrokenTool }: CaseResult): void {
  if (failure) printDiff('- expected, + actual', failure);
  if (failure && hasBrokenTool) return;
  if (failure && difference) print(`${margin}The recording is stale too. ${difference.message}`);
  if (difference) printDiff('- recorded, + now', difference);
}

export function printResult(result: CaseResult, previous: CaseResult | undefined, branch: string | undefined): void {
  const { case: testCase, status, model, runs, stages, errors } = result;
  if (previous?.case.file !== testCase.file) print(displayPath(testCase.file));
  const [mark, tone] = marks[status];
  const facts = [
    runs > 0 && (result.isReplay ? `replayed: ${model}` : model),
    runs > 1 && rateText(result),
    result.recorded && 'recorded',
    result.caseRun && stubbedToolsNote(result.caseRun.stubbedTools),
  ].filter(Boolean);
  print(`  ${mark} ${summarize(testCase.name, 200)}${facts.length > 0 ? `  [${facts.join('; ')}]` : ''}`, tone);
  for (const warning of result.warnings ?? []) print(indent(warning, margin), 'warning');
  if (status === 'passed') return;
  print(indent(result.problems ? 'It was not run, because of the error below.' : verdictMessage(result), margin));
  const spread = [
    ...Object.entries(stages).map(([stage, n]) => `${n} at ${stage}`),
    ...(errors ? [`${errors} unfinished`] : []),
  ];
  if (runs > 1 && spread.length > 0) print(`${margin}Failed runs: ${spread.join(', ')}.`);
  const calls = callsIn(result.caseRun?.turns ?? []);
  const at = calls.findIndex(({ key }) => key === result.failure?.key);
  if (calls[at]) print(`${margin}It first shows at call ${at + 1}, ${summarize(calls[at].call.name, 100)}.`);
  printDetails(result);
  print(`${margin}${displayPath(testCase.file)}:${placeOf(result).line}`, 'plain');
  if (branch) print(`${margin}spotter show ${quoted(displayPath(testCase.agent))} ${branch}`, 'held');
}

function totalOf(results: CaseResult[]): Pick<CaseResult, 'passes' | 'runs' | 'isReplay'> {
  const sum = (key: 'passes' | 'runs'): number => results.reduce((total, result) => total + result[key], 0);
  return { passes: sum('passes'), runs: sum('runs'), isReplay: results.some(({ isReplay }) => isReplay) };
}

/** A column for each model. Cases are not samples of one rate, so their total has no interval. */
function printTable(results: CaseResult[]): void {
  const numbers = [...new Set(results.map(({ column }) => column))].sort((a, b) => a - b);
  const columns = numbers.map((number) => results.filter(({ column }) => column === number));
  const rows = [
    ['Pass rate (95% interval)', ...columns.map((column) => [...new Set(column.map(({ model }) => model))].join(', '))],
    ...[...new Set(results.map((result) => result.case))].map((each) => [
      summarize(each.name, 40),
      ...columns.map((column) => rateText(totalOf(column.filter((result) => result.case === each)))),
    ]),
    ['All', ...columns.map(totalOf).map(({ passes, runs }) => `${passes}/${runs}`)],
    ['Tokens and cost', ...columns.map((column) => spendingText(spendingIn(column)) || 'none')],
  ];
  const widthOf = (at: number): number => Math.max(...rows.map((row) => row[at]?.length ?? 0));
  print('');
  for (const row of rows)
    print(
      row
        .map((cell, at) => cell.padEnd(widthOf(at)))
        .join('   ')
        .trimEnd(),
    );
}

export function printSummary(results: CaseResult[], isKept: boolean): void {
  if (results.some(({ column, runs, isReplay }) => column > 0 || (runs > 1 && !isReplay))) printTable(results);
  const amounts = Object.keys(marks).flatMap((status) => {
    const amount = results.filter((result) => result.status === status).length;
    return amount > 0 ? `${amount} ${status}` : [];
  });
  const noun = results.some(({ column }) => column > 0) ? 'result' : 'case';
  print(`\n${countedInEnglish(results.length, noun)}${amounts.length > 0 ? `: ${amounts.join(', ')}` : ''}.`);
  const spending = spendingText(spendingIn(results));
  if (spending) print(`Tokens: ${spending}`, 'plain');
  if (!isKept && results.some(({ status, caseRun }) => caseRun && status !== 'passed')) {
    print('To look at a run step by step, add --keep.', 'plain');
  }
}

export function resultsJson(
  results: CaseResult[],
  kept: ReadonlyMap<CaseResult, string>,
): { cases: object[]; usage: object; cost: number | null } {
  const spent = (among: CaseResult[]): { usage: object; cost: number | null } => {
    const { read, written, cost, isEstimate } = spendingIn(among);
    return { usage: { inputTokens: isEstimate ? null : read, outputTokens: isEstimate ? null : written }, cost };
  };
  const cases = results.map((result) => {
    const { case: testCase, status, runs, passes, failure, difference } = result;
    return {
      name: testCase.name,
      status,
      runs,
      passes,
      stage: failure?.stage ?? null,
      file: displayPath(testCase.file),
      line: placeOf(result).line,
      model: result.model,
      replayed: result.isReplay,
      stoodIn: [...(result.caseRun?.stubbedTools.recorded.keys() ?? [])],
      interval: runs > 0 && !result.isReplay ? wilsonInterval(passes, runs) : null,
      stages: result.stages,
      errors: result.errors,
      message: status === 'passed' ? null : verdictMessage(result),
      expected: failure?.expected ?? null,
      actual: failure?.actual ?? null,
      difference: difference ? textDiff(difference.expected.trimEnd(), difference.actual.trimEnd()) : null,
      warnings: warningsOf(result),
      branch: kept.get(result) ?? null,
      ...spent([result]),
    };
  });
  return { cases, ...spent(results) };
}
