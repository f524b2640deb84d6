import { t } from '../../../base/l10n';
import type { Secrets } from '../../../base/secrets';
import { callsIn, type Turn } from '../../../core/log/turns';
import { statementsIn } from '../../../data/bindings';
import type { Expectations } from '../case';
import type { NewFile } from '../file/row-files';
import { type NetChanges, netChangesIn } from '../run/net-changes';
import type { CaseRun } from '../run/run-turns';
import { expectedCalls, proseIn } from './expected-calls';
import { expectedChanges } from './expected-changes';
import { hasRun } from './replay-check';

type Run = Pick<CaseRun, 'turns' | 'data'>;

/** What a case is made from. */
interface ExpectationSources {
  turns: Turn[];
  /** Replays of the turns at the case's time. */
  samples: Run[];
  /** For a program, whose own rows are expected: a replay at another time, and what its look shows to vary. */
  later?: Run;
  isUnsteady?(text: string): boolean;
  /** The run whose rows are expected: a replay, or else the conversation. */
  source: Run;
  secrets: Secrets;
}

/** For each turn, its calls and all that it wrote. */
export async function expectationsOf(
  casesFile: string,
  { turns, samples, later, source, secrets, isUnsteady }: ExpectationSources,
): Promise<{ ofTurns: Expectations[]; files: NewFile[]; notes: string[] }> {
  const prose = proseIn(turns);
  const known = JSON.stringify(callsIn(turns).map(({ call, tool }) => [call.input, tool && statementsIn(tool)]));
  const found = { ofTurns: [] as Expectations[], files: [] as NewFile[], notes: [] as string[] };
  const unchecked = new Set<string>();
  for (const [at, turn] of turns.entries()) {
    const inTurn = (run: Run): Turn[] => run.turns.slice(at, at + 1);
    const { notes, ...calls } = expectedCalls(turn, samples.map(inTurn), prose);
    const expect: Expectations = { ...calls, others: calls.calls?.length ? 'reads' : undefined };
    found.ofTurns.push(expect);
    found.notes.push(...notes);
    if (!ranCompletely(turn, inTurn(source))) {
      found.notes.push(t`It is not known what turn ${at + 1} would write, so its changes are not checked.`);
      continue;
    }
    const others: NetChanges[] = [];
    for (const sample of samples) others.push(await netChangesIn(inTurn(sample), sample.data));
    const masking = {
      samples: others,
      later: later && (await netChangesIn(inTurn(later), later.data)),
      isUnsteady,
      prose,
      secrets,
      known,
      hasOwnTimes: source.turns === turns,
    };
    const expected = expectedChanges(casesFile, await netChangesIn(inTurn(source), source.data), masking);
    expect.changes = expected.changes;
    found.files.push(...expected.files);
    for (const column of expected.unchecked) unchecked.add(column);
  }
  if (unchecked.size > 0)
    found.notes.push(
      t`These columns are random or secret, so any value but NULL passes: ${[...unchecked].join(', ')}.`,
    );
  if (prose.length > 0)
    found.notes.push(t`The model would word its long texts anew, so the case checks only that they reach their rows.`);
  return { ...found, notes: [...new Set(found.notes)] };
}

/** Whether the turn went to its end, and each of its calls ran, there or in `source`. */
function ranCompletely(turn: Turn, source: Turn[]): boolean {
  const { status, failure } = turn.ending ?? {};
  const again = callsIn(source);
  const hasAllRun = callsIn([turn]).every((step, at) => !step.record || [step, again[at] ?? step].some(hasRun));
  return status !== 'cancelled' && !failure && hasAllRun;
}
