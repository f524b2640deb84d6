import { readFile } from 'node:fs/promises';
import { t } from '../../../../base/l10n';
import { requireProgram } from '../../../../conversation/require-program';
import type { EventTree } from '../../../../core/log/event-tree';
import { fold } from '../../../../core/log/fold';
import type { DataQueries } from '../../../../core/ports/engine';
import { type CaseEntry, caseTime, type Expectations, type ExpectedCall } from '../../case';
import { originOf } from '../../data/origin';
import { dataPathOf, pinData } from '../../data/pin';
import { replacePathsWithMarks } from '../../recording/path-marks';
import { startDigestOf } from '../../recording/recording';
import type { CaseAgent } from '../../run/case-agent';
import { type DraftedCase, turnsEntry } from '../../save/drafted-case';
import { expectationsOf } from '../../save/expectations';
import { expectedPhrases } from '../../save/expected-calls';
import { editReasons } from '../../save/from-conversation';
import { conversationsIn, recordedReplies } from '../recording/conversations';
import { recordProgram, sampleProgram } from '../recording/record';
import { idsIn, looksRandom, maskSecrets, RunClock } from '../recording/unsteady';
import { secretsOf } from '../run/program-secrets';
import { isStartAllowed } from '../run/run-program';
import { WholeData } from '../run/whole-data';
import { hasOverlap, openingsOf, wholeTurns } from '../run/whole-run';
import type { SavedRun } from './saved-run';

export interface ProgramSource {
  run: SavedRun;
  tree: EventTree;
  /** Has the data of the run. */
  database: DataQueries;
  runsOutside?: boolean;
}

/** A program's run as a case. The program is started, to see what differs from run to run, only if that is allowed. */
export async function draftProgramCase(
  caseAgent: CaseAgent,
  file: string,
  { run, tree, database, runsOutside }: ProgramSource,
  signal: AbortSignal,
): Promise<DraftedCase> {
  const { launch, paths, turns, end } = run;
  const start = tree.pathTo(end).findLast((event) => event.type === 'start');
  const snapshot = start?.data ?? undefined;
  const origin = await originOf(caseAgent, snapshot, database, signal);
  const { agent } = origin;
  const program = requireProgram(agent);
  // A file that the program made is pinned as empty, so that the case does not start on whatever is there later.
  const data = snapshot || start?.database ? await pinData(caseAgent, file, origin, turns) : undefined;
  const now = start?.now ?? caseTime(new Date(turns[0]?.event.at ?? launch.at).setMilliseconds(0));
  const pinned = await caseAgent.startOn(data?.copyOf, now);
  const bytes = data && (await readFile(data.copyOf));
  const isKnown = (text: string): boolean => Boolean(bytes?.includes(text) || launch.questions?.join().includes(text));
  const secrets = await secretsOf(program);
  const portable = (text: string): string => maskSecrets(replacePathsWithMarks(text, caseAgent.opened.file), secrets);
  // Questions that are known only from the requests may be the program's own.
  const given = launch.questions ? run.given : run.given.map(portable);
  const toRecord = { paths, given, secrets, isKnown };
  const samples = isStartAllowed(program, runsOutside) ? await sampleProgram(caseAgent, pinned, toRecord, signal) : [];
  const { recording, newIds } = recordProgram(toRecord, samples);

  const clock = new RunClock(paths);
  const isUnsteady = (text: string): boolean =>
    idsIn(text).some((id) => newIds.includes(id)) || portable(clock.maskUnixTimes(text)) !== text;
  const inputs = JSON.stringify(
    turns.map(({ items }) => items.flatMap((item) => (item.kind === 'reply' ? item.event.content : []))),
  );
  const isNew = (id: string): boolean => looksRandom(id) && !isKnown(id) && !inputs.includes(id);
  const [first, second, later] = samples.map(({ run: sample }) => {
    const own = turns.length > 1 ? sample.turns : wholeTurns(sample.paths, openingsOf(sample.paths, []));
    const last = sample.paths.at(-1)?.at(-1);
    return { turns: own, data: new WholeData(caseAgent.database, sample.tree, signal, own, last) };
  });
  const { ofTurns, files, notes } = await expectationsOf(file, {
    turns,
    samples: first && second ? [first, second] : [],
    later,
    source: { turns, data: new WholeData(database, tree, signal, turns, end) },
    secrets,
    isUnsteady: (text) => isUnsteady(text) || idsIn(text).some(isNew),
  });
  const isAnyOrder = [paths, ...samples.map((sample) => sample.run.paths)].some(hasOverlap);
  const expected = ofTurns.map((expect) => withSteadyCalls(expect, isUnsteady, isAnyOrder));
  const results = { turns: [{ ask: '', replies: conversationsIn(recording).flatMap(recordedReplies) }] };
  const entry: Omit<CaseEntry, 'name'> = {
    now,
    data: data && dataPathOf(data.file),
    ...askAndExpect(given, expected, expectedPhrases(turns, results)),
  };
  const reasons = [
    ...editReasons(paths.flatMap((path) => fold(path).turns)),
    ...(launch.command ? [t`The run had another command than the agent file's, which the case starts.`] : []),
  ];
  if (samples.length === 0)
    notes.push(
      t`The program was not started, since it can act outside the database, so ids and times are masked by their look alone.`,
    );
  return {
    agent,
    entry,
    data,
    files,
    notes,
    turns,
    recording: { ...recording, passedOn: startDigestOf({ ...entry, times: [] }, pinned) },
    uncarried: reasons,
  };
}

/** Leaves out the arguments that another run would not repeat, and the order of conversations that went on at once. */
function withSteadyCalls(
  expect: Expectations,
  isUnsteady: (text: string) => boolean,
  isAnyOrder: boolean,
): Expectations {
  const steady = ({ tool, input = {}, ...rest }: ExpectedCall): ExpectedCall => {
    const kept = Object.entries(input).filter(([, value]) => !isUnsteady(JSON.stringify(value)));
    return { tool, ...(kept.length > 0 && { input: Object.fromEntries(kept) }), ...rest };
  };
  const calls = expect.calls?.map((each) =>
    'anyOrder' in each ? { anyOrder: each.anyOrder.map(steady) } : steady(each),
  );
  if (!isAnyOrder || !calls?.length) return { ...expect, calls };
  return { ...expect, anyOrder: true, calls: calls.flatMap((each) => ('anyOrder' in each ? each.anyOrder : each)) };
}

function askAndExpect(ask: string[], ofTurns: Expectations[], contains: string[]): Pick<CaseEntry, 'ask' | 'expect'> {
  if (ofTurns.length > 1 || ask.length === 1) return turnsEntry({ ask, times: [] }, ofTurns, contains);
  const { expect } = turnsEntry({ ask: [''], times: [] }, ofTurns, contains);
  return { ask: ask.length > 0 ? ask : undefined, expect };
}
