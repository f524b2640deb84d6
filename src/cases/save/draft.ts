import { statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { OpenAgent } from '../../compose';
import { unknownBranch } from '../../conversation/begin';
import { callsIn, isLeftOut, repliesIn, storyOf, type TurnStory } from '../../conversation/views/story';
import { type Agent, findTool, isCode, type Setup } from '../../core/agent';
import { UserError } from '../../core/errors';
import { type EventTree, numberOf } from '../../core/event-tree';
import { fold } from '../../core/fold';
import { type Json, sameJson } from '../../core/json';
import { t } from '../../core/l10n';
import { BadFile } from '../../core/problems';
import { looksSecret } from '../../core/secret-values';
import { Secrets } from '../../core/secrets';
import { formatBytes, summarize } from '../../core/text';
import { modeForRowsOf } from '../../files/privacy';
import type { Case, CaseEntry } from '../case';
import { clockTest } from '../clock';
import { type DraftData, dataOf, expectedRows } from '../data/pin';
import { casesFileOf, loadCases } from '../file/cases-file';
import { drawsRandom, hasMask, readsClock } from '../masks';
import { type Recording, recordedCalls, steadyRecording } from '../recording/recording';
import type { Bench } from '../run/bench';
import { type Playable, probe } from '../run/play';
import { imageFile, type Workshop } from '../workshop';
import { approvalsOf, contextOf, pastLimit, uncarried } from './carried';
import { expectedCalls, expectedPhrases, proseIn } from './expected';
import { withoutDoubtful } from './secrets';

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
  /** For the new files that quote its rows. */
  mode?: number;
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
  const turns = sinceStart.filter((turn, at) => repliesIn([turn]).length > 0 && !isLeftOut(turn, sinceStart[at + 1]));
  const reasons = uncarried(turns);
  if (sinceStart.length < whole.length) {
    reasons.push(t`The database file changed during the conversation, so the case begins after that change.`);
  }
  const file = casesFileOf(opened.file);
  const takenNames = (await casesIn(file, opened.file, workshop)).map(({ name }) => name);
  const image = start?.data?.image;
  if (image) await workshop.borrow(image, opened);
  const bench = workshop.bench(opened.file);
  const { data, playable, today, samples } = await replay(bench, file, image, turns, setup, signal).finally(() =>
    bench.dispose(),
  );
  const secrets = new Secrets().noteContext(setup.context ?? {}, looksSecret);
  const hiddenFrom = <T>(value: T): T => secrets.hideCredentialsIn(value as Json) as T;
  reasons.push(...pastLimit(turns, today.setup));
  if (reasons.length === 0 && isSample(turns, setup, today.setup, samples)) samples.push(turns);
  const isFromClock = await clockTest(turns, opened.controller.ports.database, start?.data, signal);
  const recording = hiddenFrom(steadyRecording(turns, setup, samples, isFromClock));
  const { database, notes } = await expectedRows(opened, state.data, turns, samples, isFromClock, secrets, signal);
  const contains = expectedPhrases(turns, recording, isFromClock);
  const { calls, notes: aboutCalls } = expectedCalls(turns, samples);
  if (turns.length < sinceStart.length) notes.push(t`Questions that got no reply, or were withdrawn, are left out.`);
  const { ask, context, approve } = playable;
  const entry: CaseEntry = {
    name: freeName(summarize(ask.at(-1) ?? '', 80), takenNames),
    ask: ask.length === 1 ? (ask[0] ?? '') : ask,
    data: data && `${basename(dirname(data.file))}/${basename(data.file)}`,
    context: withoutDoubtful(context),
    approve,
    expect: {
      calls: hiddenFrom(calls),
      answer: contains.length > 0 ? { contains } : undefined,
      database: database.length > 0 ? database : undefined,
    },
  };
  const kept = reasons.length === 0 ? recording : undefined;
  return {
    file,
    agent: opened.file,
    entry,
    takenNames,
    data,
    recording: kept,
    uncarried: reasons,
    mode: await modeForRowsOf(today.database?.path),
    notes: [...aboutCalls, ...notes, ...notesOn(turns, kept, data)],
  };
}

async function replay(
  bench: Bench,
  casesFile: string,
  image: string | undefined,
  turns: TurnStory[],
  then: Setup,
  signal: AbortSignal,
): Promise<{ data?: DraftData; playable: Playable; today: Agent; samples: TurnStory[][] }> {
  const { agent } = await bench.startOn(image && imageFile(bench.opened.imageFolder, image));
  const data = image ? await dataOf(bench, casesFile, { image, writes: [] }, agent, turns) : undefined;
  const start = await bench.startOn(data?.copyOf);
  const ask = turns.map(({ event }) => event.text);
  const playable = { ask, context: contextOf(turns, then), approve: approvalsOf(turns) };
  return { data, playable, today: start.agent, samples: await probe(bench, start, playable, turns, signal) };
}

/** The conversation itself shows what is random, unless an edit or a context value that code got can explain it. */
function isSample(turns: TurnStory[], then: Setup, today: Setup, replays: TurnStory[][]): boolean {
  const outcomes = (run: TurnStory[]): unknown => callsIn(run).map(({ record }) => record?.outcome);
  return (
    sameJson(then.limits, today.limits) &&
    callsIn(turns).every(({ call, tool }) => sameJson(tool, findTool(today, call.name)) && !(tool && isCode(tool))) &&
    replays.some((run) => sameJson(outcomes(run), outcomes(turns)))
  );
}

function notesOn(turns: TurnStory[], recording: Recording | undefined, data: DraftData | undefined): string[] {
  const masked = new Set(
    recordedCalls(recording ?? { turns: [] }).flatMap(({ tool, result = '' }) => (hasMask(result) ? tool : [])),
  );
  const restless = new Set(
    callsIn(turns).flatMap(({ call, tool }) => (readsClock(tool) || drawsRandom(tool) ? call.name : [])),
  );
  const notes = [
    turns.length > 1 && t`The case asks the earlier questions too, in order.`,
    masked.size > 0 && t`Random and clock values are masked in the recorded results of: ${[...masked].join(', ')}.`,
    restless.size > 0 &&
      t`These tools use the clock or chance: ${[...restless].join(', ')}. If they find other rows on another day, the case goes stale.`,
    proseIn(turns).size > 0 &&
      t`Long texts that the model wrote as arguments are not checked, since it would word them anew.`,
    data &&
      data.bytes > largeDataBytes &&
      t`This data is large for a repository. Consider a smaller database for tests.`,
  ];
  return notes.filter((note) => typeof note === 'string');
}

/** The cases that a file has. Refuses a file that a case of this agent cannot be added to. */
export async function casesIn(file: string, agentFile: string, { schemas }: Workshop): Promise<Case[]> {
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

export function sizeText(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1000)} kB` : formatBytes(bytes);
}
