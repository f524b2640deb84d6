import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { UserError } from '../../../base/errors';
import { modeForRowsOf } from '../../../base/files/file-modes';
import type { Json } from '../../../base/json';
import { t } from '../../../base/l10n';
import { BadFile } from '../../../base/problems';
import { looksSecret } from '../../../base/secret-values';
import { Secrets } from '../../../base/secrets';
import { summarize } from '../../../base/text';
import { unknownBranch } from '../../../conversation/lookup';
import type { OpenAgent } from '../../../conversation/open-agent';
import { dataOn } from '../../../core/log/data-state';
import { type EventTree, numberOf } from '../../../core/log/event-tree';
import { fold, turnsOf } from '../../../core/log/fold';
import type { Setup } from '../../../core/log/setup';
import { isLeftOut, repliesIn, type Turn } from '../../../core/log/turns';
import type { Case, CaseEntry, Expectations } from '../case';
import { notesFileFor } from '../data/data-notes';
import { dataPathOf, type PinnedData, pinData } from '../data/pin';
import type { CaseEnvironment } from '../environment';
import { casesFileOf, loadCases } from '../file/cases-file';
import type { NewFile } from '../file/row-files';
import { hasMask } from '../masks';
import { maskedRecording, type Recording, recordedCalls, startDigestOf } from '../recording/recording';
import { RunData } from '../run/run-data';
import type { CaseInput } from '../run/run-turns';
import { expectationsOf } from './expectations';
import { expectedPhrases } from './expected-calls';
import { approvalsOf, contextOf, limitObstacles, unrecordableReasons } from './from-conversation';
import { checkReplay, timesOf, withoutTimes } from './replay-check';
import { withoutSecrets } from './secrets';

const largeDataBytes = 10_000_000;

/** A case as it would be saved. Nothing has been written. */
export interface Draft {
  file: string;
  agent: string;
  entry: CaseEntry;
  takenNames: string[];
  data?: PinnedData;
  /** The other files to write in the cases' folder. */
  files: NewFile[];
  recording?: Recording;
  /** Why there is no recording. */
  uncarried: string[];
  /** The file mode for new files that hold rows of the database. */
  mode?: number;
  notes: string[];
}

/** The turn that a key lies in, or the branch's last, with the turns before it. */
export function turnsUpTo(tree: EventTree, branch: string, key: string | undefined): Turn[] {
  const all = turnsOf(tree, branch);
  const id = key?.split('.')[0];
  if (id && !tree.path(branch).some((event) => event.id === id))
    throw new UserError(t`That turn is not on this branch.`);
  const turns = all.filter((turn) => !id || numberOf(turn.key) <= numberOf(id));
  const last = turns.at(-1);
  if (!last) throw unknownBranch(branch);
  if (last.ending?.status !== 'answered') {
    throw new UserError(t`This turn has no full answer yet. Finish or retry it, then save it as a test.`);
  }
  return turns;
}

export async function draftCase(
  environment: CaseEnvironment,
  opened: OpenAgent,
  place: { branch: string; key?: string },
  signal: AbortSignal,
): Promise<Draft> {
  const { tree } = await opened.controller.open(place.branch);
  const whole = turnsUpTo(tree, place.branch, place.key);
  const path = tree.pathTo(whole.at(-1)?.ending);
  const start = path.findLast((event) => event.type === 'start');
  const setup = fold(path).setup as Setup;
  const sinceStart = whole.filter(({ key }) => numberOf(key) > numberOf(start?.id ?? ''));
  const turns = sinceStart.filter((turn, at) => repliesIn([turn]).length > 0 && !isLeftOut(turn, sinceStart[at + 1]));
  const reasons = unrecordableReasons(turns);
  if (sinceStart.length < whole.length) {
    reasons.push(t`The database file changed during the conversation, so the case begins after that change.`);
  }
  const file = casesFileOf(opened.file);
  const takenNames = (await casesIn(file, opened.file, environment)).map(({ name }) => name);
  const snapshot = start?.data?.snapshot;
  const ask = turns.map(({ event }) => event.text);
  const [now, ...later] = timesOf(turns, start?.now);
  const input = { ask, times: [undefined, ...later], context: contextOf(turns, setup), approve: approvalsOf(turns) };
  const secrets = new Secrets().noteContext(setup.context ?? {}, looksSecret);
  const hiddenFrom = <T>(value: T): T => secrets.hideCredentialsIn(value as Json) as T;
  const caseAgent = environment.openAgent(opened.file);
  try {
    if (snapshot) await caseAgent.database.importSnapshot(snapshot, opened.controller.data);
    const { agent } = await caseAgent.startOn(snapshot && (await caseAgent.database.exportSnapshot(snapshot)));
    const data = snapshot ? await pinData(caseAgent, file, dataOn(start?.data), agent, turns) : undefined;
    const pinned = await caseAgent.startOn(data?.copyOf, now);
    const { samples, matchingReplay, divergedTool } = await checkReplay(caseAgent, pinned, input, turns, setup, signal);
    const conversation = { turns, data: new RunData(opened.controller.data, tree, signal) };
    const source = matchingReplay ?? conversation;
    const runs = samples.map((sample) => sample.turns);
    const maskedResults = hiddenFrom(maskedRecording(turns, setup, runs, source.turns));
    const { ofTurns, files, notes } = await expectationsOf(file, { turns, samples, source, secrets });
    const entry: CaseEntry = {
      name: freeName(summarize(ask.at(-1) ?? '', 80), takenNames),
      now: pinned.now,
      data: data && dataPathOf(data.file),
      context: withoutSecrets(input.context),
      approve: input.approve,
      ...turnsEntry(input, hiddenFrom(ofTurns), expectedPhrases(source.turns, maskedResults)),
    };
    const recording = {
      ...(source === conversation ? withoutTimes(maskedResults) : maskedResults),
      passedOn: divergedTool ? undefined : startDigestOf({ ...entry, times: input.times }, pinned),
    };
    reasons.push(...limitObstacles(turns, agent.setup));
    const kept = reasons.length === 0 ? recording : undefined;
    if (turns.length < sinceStart.length) notes.push(t`Questions that got no reply, or were withdrawn, are left out.`);
    return {
      file,
      agent: opened.file,
      entry,
      takenNames,
      data,
      files: [
        ...files,
        ...(data && !data.isShared ? notesFileFor(data.file, { leftOut: data.leftOut, migrations: [] }) : []),
      ],
      recording: kept,
      uncarried: reasons,
      mode: await modeForRowsOf(agent.database?.path),
      notes: [...notes, ...notesOn(turns, kept, data, divergedTool)],
    };
  } finally {
    await caseAgent.dispose();
  }
}

/** With several turns, each has its own expectations, so that a call made in too early a turn fails. */
function turnsEntry(
  { ask, times }: CaseInput,
  ofTurns: Expectations[],
  contains: string[],
): Pick<CaseEntry, 'ask' | 'expect'> {
  const ofAnswer = contains.length > 0 ? { answer: { contains } } : undefined;
  return ask.length === 1
    ? { ask: ask[0] ?? '', expect: { ...ofTurns[0], ...ofAnswer } }
    : { ask: ask.map((text, at) => ({ ask: text, now: times[at], expect: ofTurns[at] })), expect: ofAnswer };
}

function notesOn(
  turns: Turn[],
  recording: Recording | undefined,
  data: PinnedData | undefined,
  divergedTool: string | undefined,
): string[] {
  const masked = new Set(
    recordedCalls(recording ?? { turns: [] }).flatMap(({ tool, result = '' }) => (hasMask(result) ? tool : [])),
  );
  const { replaced = [], kept = [] } = data?.secrets ?? {};
  const notes = [
    divergedTool &&
      t`In a replay, ${divergedTool} does not do what it did, so the case will not pass. There the clock stands still within a turn, code starts afresh, random ids are new, and secret columns have other values.`,
    replaced.length > 0 && t`The data has other values in these secret columns: ${replaced.join(', ')}.`,
    kept.length > 0 &&
      t`The data keeps every value of these secret columns, which your code or reveal names: ${kept.join(', ')}.`,
    turns.length > 1 && t`The case asks the earlier questions too, in order.`,
    masked.size > 0 &&
      t`Values that differ from run to run are masked in the recorded results of: ${[...masked].join(', ')}.`,
    data &&
      data.bytes > largeDataBytes &&
      t`This data is large for a repository. Consider a smaller database for tests.`,
  ];
  return notes.filter((note) => typeof note === 'string');
}

/** The cases that a file has. Refuses a file that a case of this agent cannot be added to. */
export async function casesIn(file: string, agentFile: string, { schemas }: CaseEnvironment): Promise<Case[]> {
  if (!statSync(file, { throwIfNoEntry: false })?.size) return [];
  const { agent = '', cases, problems } = await loadCases(file, schemas);
  if (problems.length > 0) throw new BadFile(problems);
  if (resolve(agent) !== agentFile) {
    throw new UserError(t`${file} holds the cases of another agent, ${basename(agent)}. Rename it, then save again.`);
  }
  return cases;
}

function freeName(name: string, taken: string[]): string {
  let free = name;
  for (let number = 2; taken.includes(free); number++) free = `${name} (${number})`;
  return free;
}
