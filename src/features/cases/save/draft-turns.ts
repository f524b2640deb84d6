import { UserError } from '../../../base/errors';
import type { Json } from '../../../base/json';
import { t } from '../../../base/l10n';
import { looksSecret } from '../../../base/secret-values';
import { Secrets } from '../../../base/secrets';
import { unknownBranch } from '../../../conversation/lookup';
import { type EventTree, numberOf } from '../../../core/log/event-tree';
import { fold, turnsOf } from '../../../core/log/fold';
import { setValuesIn } from '../../../core/log/fold-sets';
import type { Setup } from '../../../core/log/setup';
import { isLeftOut, repliesIn, type Turn } from '../../../core/log/turns';
import type { DataQueries } from '../../../core/ports/engine';
import { originOf } from '../data/origin';
import { dataPathOf, pinData } from '../data/pin';
import { maskedRecording, startDigestOf } from '../recording/recording';
import type { CaseAgent } from '../run/case-agent';
import { RunData } from '../run/run-data';
import { type DraftedCase, turnsEntry } from './drafted-case';
import { expectationsOf } from './expectations';
import { expectedPhrases } from './expected-calls';
import { approvalsOf, contextOf, limitObstacles, unrecordableReasons } from './from-conversation';
import { checkReplay, timesOf, withoutTimes } from './replay-check';
import { withoutSecrets } from './secrets';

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

/** Turns of Spotter's own loop as a case. `database` has their data. */
export async function draftTurns(
  caseAgent: CaseAgent,
  file: string,
  { tree, whole, database }: { tree: EventTree; whole: Turn[]; database: DataQueries },
  signal: AbortSignal,
): Promise<DraftedCase> {
  const path = tree.pathTo(whole.at(-1)?.ending);
  const start = path.findLast((event) => event.type === 'start');
  const setup = fold(path).setup as Setup;
  const sinceStart = whole.filter(({ key }) => numberOf(key) > numberOf(start?.id ?? ''));
  const turns = sinceStart.filter((turn, at) => repliesIn([turn]).length > 0 && !isLeftOut(turn, sinceStart[at + 1]));
  const reasons = unrecordableReasons(turns);
  if (sinceStart.length < whole.length) {
    reasons.push(t`The data changed during the conversation, so the case begins after that change.`);
  }
  const snapshot = start?.data ?? undefined;
  const ask = turns.map(({ event }) => event.text);
  const [now, ...later] = timesOf(turns, start?.now);
  const context = contextOf(turns, setup, setValuesIn(fold(tree.pathTo(turns[0]?.event))));
  const input = { ask, times: [undefined, ...later], context, approve: approvalsOf(turns) };
  const secrets = new Secrets().noteContext(setup.context ?? {}, looksSecret);
  const hiddenFrom = <T>(value: T): T => secrets.hideCredentialsIn(value as Json) as T;
  const origin = await originOf(caseAgent, snapshot, database, signal);
  const { agent } = origin;
  if (agent.program)
    throw new UserError(
      t`This conversation is not the program's, so it cannot be its case. Start the program, and save that run.`,
    );
  const data = snapshot ? await pinData(caseAgent, file, origin, turns) : undefined;
  const pinned = await caseAgent.startOn(data?.copyOf, now);
  const { samples, matchingReplay, divergedTool } = await checkReplay(caseAgent, pinned, input, turns, setup, signal);
  const conversation = { turns, data: new RunData(database, tree, signal) };
  const source = matchingReplay ?? conversation;
  const runs = samples.map((sample) => sample.turns);
  const maskedResults = hiddenFrom(maskedRecording(turns, setup, runs, source.turns));
  const { ofTurns, files, notes } = await expectationsOf(file, { turns, samples, source, secrets });
  const entry = {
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
  if (turns.length < sinceStart.length) notes.push(t`Questions that got no reply, or were withdrawn, are left out.`);
  if (divergedTool)
    notes.push(
      t`In a replay, ${divergedTool} does not do what it did, so the case will not pass. There the clock stands still within a turn, code starts afresh, random ids are new, and secret columns have other values.`,
    );
  const uncarried = [...reasons, ...limitObstacles(turns, agent.setup)];
  return { agent, turns, entry, data, files, recording, uncarried, notes };
}
