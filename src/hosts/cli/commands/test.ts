import { resolve } from 'node:path';
import { InvalidArgumentError } from 'commander';
import { UserError } from '../../../base/errors';
import { writeWhole } from '../../../base/files/write-whole';
import { BadFile, formatProblem } from '../../../base/problems';
import { countedInEnglish } from '../../../base/text';
import { openAgent, openCaseEnvironment } from '../../../compose';
import { withChoice } from '../../../core/model-names';
import type { Case } from '../../../features/cases/case';
import { migrateCases } from '../../../features/cases/data/migrate';
import type { CaseEnvironment } from '../../../features/cases/environment';
import { type CasesFile, findCasesFiles, loadCases } from '../../../features/cases/file/cases-file';
import { junitOf } from '../../../features/cases/junit';
import type { CaseResult } from '../../../features/cases/results';
import { defaultConcurrency, maxRepeat, type RunPlan, runCases } from '../../../features/cases/run/runner';
import { requireJunitTarget } from '../cases/junit-file';
import { displayPath, printResult, printSummary, quoted, resultsJson } from '../cases/report';
import { addSaveCaseCommand } from '../cases/save-case';
import { prepareModel } from '../model-setup';
import { modelChoiceOf } from '../options';
import { host, jsonFlag, program } from '../program';
import { print, printJson, report, stoppable } from '../terminal';

interface TestFlags {
  live?: boolean;
  record?: boolean;
  repeat?: number;
  junit?: string;
  migrate?: string;
  shard?: { index: number; of: number };
  model?: string[];
  concurrency?: number;
  case?: string[];
  keep?: boolean;
  runOutside?: boolean;
  download?: boolean;
  json?: boolean;
}

function wholeNumber(most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
  };
}

function shardOf(text: string): TestFlags['shard'] {
  const [index = 0, of = 0] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= of) return { index, of };
  throw new InvalidArgumentError('Give I/N with I from 1 to N, as in 2/4.');
}

export function addTestCommand(): void {
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  program
    .command('test')
    .description("run cases: by default the model's recorded replies, with the real tools")
    .argument('[path]', 'a cases file, or a folder to search', '.')
    .option('--live', 'ask the model')
    .option('--record', 'ask the model, and renew the recordings')
    .option('--migrate <file>', "first run this SQL on the cases' pinned data, and keep the result")
    .option('--run-outside', 'run programs and tools that can act outside the database')
    .option('--repeat <n>', 'run each case this many times, for a pass rate', wholeNumber(maxRepeat))
    .option('--model <provider[:id]>', "use this model in place of the file's (repeatable)", collect)
    .option(
      '--concurrency <n>',
      `runs at a time (default: ${defaultConcurrency}, or 1 with --run-outside)`,
      wholeNumber(64),
    )
    .option('--case <name>', 'run only the cases whose name contains this (repeatable)', collect)
    .option('--shard <i/n>', 'run the i-th of n parts of the cases', shardOf)
    .option('--junit <file>', 'write a JUnit XML report')
    .option('--keep', "keep each run that does not pass among the agent's conversations")
    .option('--download', 'download a missing local model without asking')
    .option(...jsonFlag)
    .action(async (path: string, flags: TestFlags) => {
      const environment = openCaseEnvironment(host);
      process.exitCode = await test(environment, path, flags).finally(() => environment.dispose());
    });
  addSaveCaseCommand();
}

function planOf({ live, record, model = [] }: TestFlags): Pick<RunPlan, 'mode' | 'models'> & { columns: number } {
  const choices = [...new Set(model)].map(modelChoiceOf);
  const areScripts = choices.every(({ provider }) => provider === 'script');
  if (choices.length > 1 && record) throw new UserError('A case has one recording. Give --record one --model.');
  if (choices.length > 1 && !live && !areScripts) throw new UserError('To compare models, add --live.');
  if (!live && !record && !areScripts)
    throw new UserError('A replay asks no model. Add --live or --record to use --model.');
  return {
    mode: record ? 'record' : live || (choices.length > 0 && areScripts) ? 'live' : 'replay',
    models: () => (choices.length > 0 ? choices : [undefined]),
    columns: choices.length || 1,
  };
}

async function filesAt(
  path: string,
  environment: CaseEnvironment,
): Promise<{ chosen: CasesFile[]; left: CasesFile[] }> {
  const { files, isFolder } = await findCasesFiles(resolve(path));
  const loaded = await Promise.all(files.map((file) => loadCases(file, environment.schemas)));
  const left = loaded.filter(({ manual, problems }) => manual && isFolder && problems.length === 0);
  return { chosen: loaded.filter((file) => !left.includes(file)), left };
}

function hasPart({ name }: Case, part: string): boolean {
  return name.normalize().includes(part.normalize());
}

function namedAmong(cases: Case[], flags: TestFlags): Case[] {
  return cases.filter((each) => flags.case?.some((part) => hasPart(each, part)) ?? true);
}

async function test(environment: CaseEnvironment, path: string, flags: TestFlags): Promise<number> {
  const { columns, ...plan } = planOf(flags);
  if (flags.junit) await requireJunitTarget(flags.junit);
  if (flags.migrate) await migrate(environment, path, flags.migrate, flags);
  const { chosen, left } = await filesAt(path, environment);
  const unread = chosen.flatMap(({ problems }) => problems);
  const hints = left.map(({ file }) => `Left out, as it is marked manual: spotter test ${quoted(displayPath(file))}`);
  const named = namedAmong(
    chosen.flatMap(({ cases }) => cases),
    flags,
  );
  const unmatched = flags.case?.find((part) => !named.some((each) => hasPart(each, part)));
  if ((named.length === 0 || unmatched !== undefined) && unread.length === 0) {
    const fault = flags.case
      ? `There is no case to run in ${resolve(path)} whose name has "${unmatched}". Check --case.`
      : `There is no case to run in ${resolve(path)}. Write a NAME.cases.yaml, or make one with "spotter save-case".`;
    throw new UserError([fault, ...hints].join('\n'));
  }
  const { index = 1, of = 1 } = flags.shard ?? {};
  const cases = named.filter((_, at) => at % of === index - 1);

  const abort = new AbortController();
  const progress = progressOf(cases.length * columns * (flags.repeat ?? 1), Boolean(flags.live || flags.record));
  const results = await stoppable(
    () => abort.abort(),
    () =>
      runCases(environment, cases, {
        ...plan,
        repeat: flags.repeat,
        runsOutside: flags.runOutside,
        concurrency: flags.concurrency,
        signal: abort.signal,
        ready: (caseAgent, { agent }, model) =>
          prepareModel(caseAgent.opened, withChoice(agent.setup.model, model), flags.download ?? false),
        onRunEnd: progress.step,
      }),
  ).finally(progress.end);
  const kept = new Map<CaseResult, string>();
  for (const result of flags.keep ? results : []) await keep(environment, result, kept);

  const found = [...unread, ...results.flatMap(({ problems = [] }) => problems)];
  const lines = [...new Set(found.map((problem) => formatProblem({ ...problem, file: displayPath(problem.file) })))];
  const isBadFile = found.length > 0;
  const stopped = cases.length * columns - results.length;
  if (flags.json) {
    const message = isBadFile ? lines.join('\n') : stopped > 0 ? 'Stopped.' : undefined;
    printJson({ ...resultsJson(results, kept), error: message ? { message } : null });
  } else {
    for (const [at, result] of results.entries()) printResult(result, results[at - 1], kept.get(result));
    printSummary(results, flags.keep ?? false);
  }
  for (const hint of hints) (flags.json ? report : print)(hint, 'plain');
  for (const line of lines) report(line, 'error');
  if (results.some(({ isReplay, runs }) => isReplay && runs > 1)) {
    report('A replay gives the same replies every time. For a pass rate of the model, add --live.', 'warning');
  }
  if (stopped > 0) report(`Stopped, with ${countedInEnglish(stopped, 'case')} unfinished.`, 'warning');
  if (flags.junit)
    await writeWhole(
      resolve(flags.junit),
      junitOf(results, unread, (file) => displayPath(file).replaceAll('\\', '/')),
    );
  if (isBadFile) return 2;
  return stopped === 0 && results.every(({ status }) => status === 'passed') ? 0 : 1;
}

/** Files marked manual are migrated too. */
async function migrate(environment: CaseEnvironment, path: string, script: string, flags: TestFlags): Promise<void> {
  const files = Object.values(await filesAt(path, environment)).flat();
  const problems = files.flatMap((file) => file.problems);
  if (problems.length > 0) throw new BadFile(problems);
  const named = files.map((file) => ({ ...file, cases: namedAmong(file.cases, flags) }));
  const moves = await migrateCases(environment, named, resolve(script));
  for (const { from, to } of moves) report(`Migrated ${displayPath(from)} to ${displayPath(to)}.`);
  if (moves.length === 0) report(`The cases' data has had ${script} already.`);
}

async function keep(environment: CaseEnvironment, result: CaseResult, kept: Map<CaseResult, string>): Promise<void> {
  if (result.status === 'passed' || !result.caseRun) return;
  const agent = openAgent(result.case.agent, host);
  kept.set(result, (await environment.keep(result.caseRun, result.case.name, agent).finally(agent.dispose)).branch);
}

/** On a terminal, progress rewrites one line. Elsewhere it prints a line for each tenth, and only for live runs. */
function progressOf(total: number, isSlow: boolean): { step(): void; end(): void } {
  const { isTTY } = process.stderr;
  let done = 0;
  const tenth = (): number => Math.floor((done * 10) / total);
  return {
    step() {
      const before = tenth();
      const text = `${++done} of ${countedInEnglish(total, 'run')} done`;
      if (isTTY) process.stderr.write(`${text}\r`);
      else if (isSlow && tenth() > before) report(text);
    },
    end() {
      if (isTTY) process.stderr.clearLine(0);
    },
  };
}
