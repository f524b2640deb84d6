import { statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { OpenAgent } from '../compose';
import { unknownBranch } from '../conversation/begin';
import { callsIn, repliesIn, storyOf, type TurnStory } from '../conversation/views/story';
import { isCode, type Setup } from '../core/agent';
import { UserError } from '../core/errors';
import { type EventTree, numberOf } from '../core/event-tree';
import { fold } from '../core/fold';
import { sameJson } from '../core/json';
import { counted, t } from '../core/l10n';
import { BadFile } from '../core/problems';
import { formatBytes, summarize } from '../core/text';
import { approvalsOf, contextOf, uncarried } from './carried';
import type { CaseEntry } from './case';
import { casesFileOf, loadCases } from './cases-file';
import { type DraftData, dataOf, expectedRows } from './draft-data';
import { expectedCalls, expectedPhrases, proseIn } from './expected';
import { outsideTools, type Playable, probe } from './play';
import { type Recording, recordedCalls, recordingOf, steadyRecording } from './recording';
import { hasMask } from './varying';
import type { Workshop } from './workshop';

const largeDataBytes = 10_000_000;

/** A case as it would be saved. Nothing has been written. */
export interface Draft {
  file: string;
  agent: string;
  entry: CaseEntry;
  takenNames: string[];
  data?: DraftData;
  recording?: Recording;
  /** Why there is no recording. */
  uncarried: string[];
  /** Tools that act outside the database, and will do so again at every run. */
  outside: string[];
  notes: string[];
}

/** The turn that a key lies in, or the branch's last, with the turns before it. */
function turnsUpTo(tree: EventTree, branch: string, key: string | undefined): TurnStory[] {
  const all = storyOf(tree, branch);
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
  workshop: Workshop,
  opened: OpenAgent,
  place: { branch: string; key?: string },
  signal: AbortSignal,
): Promise<Draft> {
  const { tree } = await opened.controller.open(place.branch);
  const whole = turnsUpTo(tree, place.branch, place.key);
  const path = tree.pathTo(whole.at(-1)?.ending);
  const start = path.findLast((event) => event.type === 'start');
  const state = fold(path);
  const setup = state.setup as Setup;
  const sinceStart = whole.filter(({ key }) => numberOf(key) > numberOf(start?.id ?? ''));
  const turns = sinceStart.filter((turn) => repliesIn([turn]).length > 0);
  const reasons = uncarried(turns);
  if (sinceStart.length < whole.length) {
    reasons.push(t`The database file changed during the conversation, so the case begins after that change.`);
  }
  const file = casesFileOf(opened.file);
  const takenNames = await namesIn(file, opened.file, workshop);
  const data = start?.data ? await dataOf(opened, file, start.data) : undefined;
  const outside = outsideTools(turns);
  const ask = turns.map(({ event }) => event.text);

  const bench = workshop.bench(opened.file);
  let samples: TurnStory[][];
  let playable: Playable;
  try {
    const begin = await bench.startOn(data?.copyOf);
    playable = { ask, context: contextOf(turns, begin.agent.context), approve: approvalsOf(turns) };
    samples = outside.length > 0 ? [] : await probe(bench, begin, playable, recordingOf(turns, setup), signal);
    // The conversation itself is one more sample, unless something else can explain where it differs.
    const isAsThen = callsIn(turns).every(({ tool, record }) => {
      const today = begin.agent.setup.tools.find(({ name }) => name === tool?.name);
      return sameJson(tool, today) && !(tool && isCode(tool)) && !record?.cut;
    });
    const isComparable = isAsThen && reasons.length === 0 && sameJson(setup.limits, begin.agent.setup.limits);
    const outcomes = (run: TurnStory[]): unknown => callsIn(run).map(({ record }) => record?.outcome);
    if (isComparable && samples.some((sample) => sameJson(outcomes(sample), outcomes(turns)))) samples.push(turns);
  } finally {
    await bench.dispose();
  }

  const recording = steadyRecording(turns, setup, samples);
  const { database, notes } = await expectedRows(opened, state.data, turns, samples, signal);
  const contains = expectedPhrases(turns, recording);
  const masked = new Set(recordedCalls(recording).flatMap(({ tool, result = '' }) => (hasMask(result) ? tool : [])));
  const allNotes = [
    turns.length > 1 && t`The case asks all ${counted(turns.length, 'question')} up to this one, in order.`,
    turns.length < sinceStart.length && t`Questions that got no reply are left out.`,
    ...notes,
    masked.size > 0 &&
      reasons.length === 0 &&
      t`Random and clock values are masked in the recorded results of: ${[...masked].join(', ')}.`,
    proseIn(turns).size > 0 &&
      t`Long texts that the model wrote as arguments are not checked, since it would word them anew.`,
    data &&
      data.bytes > largeDataBytes &&
      t`This data is large for a repository. Consider a smaller database for tests.`,
  ];
  const entry: CaseEntry = {
    name: freeName(summarize(ask.at(-1) ?? '', 80), takenNames),
    ask: ask.length === 1 ? (ask[0] ?? '') : ask,
    data: data && `${basename(dirname(data.file))}/${basename(data.file)}`,
    context: playable.context,
    approve: playable.approve,
    expect: {
      calls: expectedCalls(turns),
      answer: contains.length > 0 ? { contains } : undefined,
      database: database.length > 0 ? database : undefined,
    },
  };
  return {
    file,
    agent: opened.file,
    entry,
    takenNames,
    data,
    recording: reasons.length === 0 ? recording : undefined,
    uncarried: reasons,
    outside,
    notes: allNotes.filter((note) => typeof note === 'string'),
  };
}

/** The names of the cases that a file has. Refuses a file that a case of this agent cannot be added to. */
export async function namesIn(file: string, agentFile: string, { schemas }: Workshop): Promise<string[]> {
  if (!statSync(file, { throwIfNoEntry: false })?.size) return [];
  const { agent = '', cases, problems } = await loadCases(file, schemas);
  if (problems.length > 0) throw new BadFile(problems);
  if (resolve(agent) !== agentFile) {
    throw new UserError(t`${file} holds the cases of another agent, ${basename(agent)}. Rename it, then save again.`);
  }
  return cases.map(({ name }) => name);
}

function freeName(name: string, taken: string[]): string {
  let free = name;
  for (let number = 2; taken.includes(free); number++) free = `${name} (${number})`;
  return free;
}

export function outsideWarning(tools: string[]): string {
  return t`Every run of this case, the one on saving too, calls these tools again, and they can act outside the database: ${tools.join(', ')}.`;
}

export function sizeText(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1000)} kB` : formatBytes(bytes);
}
