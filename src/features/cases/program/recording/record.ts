import type { Secrets } from '../../../../base/secrets';
import type { LogEvent } from '../../../../core/log/events';
import { fold, stateOf } from '../../../../core/log/fold';
import { callsIn, repliesIn } from '../../../../core/log/turns';
import { caseTime } from '../../case';
import { maskDifferences } from '../../masks';
import { modelsIn, type RecordedConversation, type Recording, recordedCalls } from '../../recording/recording';
import { columnsOf, digestsOf } from '../../recording/result-values';
import type { CaseAgent, StartingState } from '../../run/case-agent';
import { timeShiftMs } from '../../save/replay-check';
import { type ProgramCaseRun, runProgram } from '../run/run-program';
import { asRecorded, mapSent, mapStrings, recordingWith, sentIn } from './conversations';
import { Player } from './player';
import { idMaskOf, matchTemplate, type NewIds, numberedLike } from './templates';
import { idsSentIn, looksRandom, maskSecrets, RunClock, replaceIds } from './unsteady';

/** A run of a program that is to be recorded. */
export interface RunToRecord {
  paths: LogEvent[][];
  given: string[];
  secrets: Secrets;
  /** Whether the starting data holds a text. Asked only where no sample tells if the text is new in each run. */
  isKnown?(text: string): boolean;
}

/** A replay that shows what differs from run to run. */
export interface Sample {
  run: ProgramCaseRun;
  player: Player;
}

/** Two replays, and last a third at another time. Each starts the program. */
export async function sampleProgram(
  caseAgent: CaseAgent,
  start: StartingState,
  { paths, given }: RunToRecord,
  signal: AbortSignal,
): Promise<Sample[]> {
  const ids = idsSentIn(paths);
  const recorded = paths.map((path) => withIdMasks(asRecorded(fold(path)), ids));
  const samples: Sample[] = [];
  for (const now of [start.now, start.now, start.now && caseTime(Date.parse(start.now) + timeShiftMs)]) {
    const player = new Player(recorded, ids);
    samples.push({ player, run: await runProgram(caseAgent, { ...start, now }, given, { player }, signal) });
  }
  return samples;
}

/** The recording, and the ids of the run that it has masks for. Without samples, only their look tells what to mask. */
export function recordProgram(run: RunToRecord, samples: Sample[]): { recording: Recording; newIds: string[] } {
  const { paths, given, secrets, isKnown = () => false } = run;
  const fresh = [...idsSentIn(paths)].filter(([mask, id]) => {
    const found = samples.flatMap(({ player }) => player.ids.get(mask) ?? []);
    return found.length > 1 ? new Set(found).size > 1 : looksRandom(id) && !isKnown(id);
  });
  const renumbered = (idOf: (mask: string, id: string) => string | undefined): NewIds =>
    new Map(fresh.map(([mask, id], at) => [idMaskOf(at + 1), idOf(mask, id) ?? id]));
  const clock = new RunClock(paths);
  const conversations = paths.map((path, index) => {
    const others = samples.map(({ run: { tree }, player }) => {
      const branch = player.branches.get(player.recorded[index] as RecordedConversation);
      const ids = renumbered((mask) => player.ids.get(mask));
      return branch ? sentIn(withIdMasks(asRecorded(stateOf(tree, branch)), ids)) : undefined;
    });
    const own = withIdMasks(
      asRecorded(fold(path)),
      renumbered((_, id) => id),
    );
    const masked = mapSent(own, (text, place) => {
      const again = others.flatMap((sent) => sent?.get(place) ?? []);
      return again.length > 0 && again.length === samples.length
        ? clock.mask(maskedBy(again, text))
        : clock.mask(text, isKnown);
    });
    return withDigests(
      mapStrings(masked, (text) => maskSecrets(text, secrets)),
      path,
    );
  });
  const replies = paths.flatMap((path) => repliesIn(fold(path).turns));
  const model = modelsIn(replies.flatMap(({ setup, event }) => (setup && event.author !== 'program' ? setup : [])));
  return { recording: recordingWith(conversations, model, given), newIds: fresh.map(([, id]) => id) };
}

/** A text that only the clock has changed is taken from a sample, which saw the case's time, as every replay will. */
function maskedBy(found: string[], text: string): string {
  const samples = found.map((sample) => numberedLike(text, sample));
  const [first = ''] = samples;
  const isAsSampled = matchTemplate(text, maskDifferences(first, samples)) !== undefined;
  return maskDifferences(isAsSampled ? first : text, samples.slice(0, -1));
}

function withIdMasks(conversation: RecordedConversation, ids: NewIds): RecordedConversation {
  const masks = new Map([...ids].map(([mask, id]) => [id, mask]));
  return mapStrings(conversation, (text) => replaceIds(text, (id) => masks.get(id) ?? id));
}

/** A digest for each column of a JSON result that has no mask, to tell later a rewording from other values. */
function withDigests(conversation: RecordedConversation, path: LogEvent[]): RecordedConversation {
  const steps = callsIn(fold(path).turns);
  for (const [at, call] of recordedCalls(conversation).entries()) {
    const [step, { result = '' }] = [steps[at], call];
    if (!step || call.outcome !== 'ok') continue;
    const isShown = (value: string): boolean => result.includes(JSON.stringify(value).slice(1, -1));
    call.rows = digestsOf(new Map([...(columnsOf(step) ?? [])].filter(([, values]) => values.every(isShown))));
  }
  return conversation;
}
