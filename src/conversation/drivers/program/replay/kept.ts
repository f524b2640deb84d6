import { UserError } from '../../../../base/errors';
import { sameJson } from '../../../../base/json';
import { t } from '../../../../base/l10n';
import { numberOf } from '../../../../core/log/event-tree';
import type { LogEvent } from '../../../../core/log/events';
import { fold } from '../../../../core/log/fold';
import { hasCalls, isSpoken, pathBefore, replyAround, type Spoken } from '../../../../core/log/program-runs';
import { netChanges } from '../record/program-data';
import type { Fork } from './fork';

/** A recorded conversation, as far as a fork keeps it. */
export interface Recorded {
  path: LogEvent[];
  /** Undefined when it began after the fork. */
  head?: LogEvent;
  /** The kept steps that the program has not reached yet. */
  ahead: Spoken[];
  /** The calls of its last kept reply are to run after the fork. */
  runsCallsLive: boolean;
  /** The fork is inside one of those calls, in a sub-agent. */
  isCaller?: true;
}

export interface Kept {
  target: Recorded;
  others: Recorded[];
}

export function keptBy(fork: Fork): Kept {
  const { target, recorded, head } = fork;
  const others = recorded.filter((path) => path !== target).map((path) => keptOfOther(path, fork));
  return { target: recordedOf(target, through(target, head)), others };
}

/** Another conversation's calls may have been running at the fork. They are kept if their rows were written by then. */
function keptOfOther(path: LogEvent[], fork: Fork): Recorded {
  const kept = pathBefore(path, fork.until);
  const reply = kept.findLast(isSpoken);
  if (!hasCalls(reply)) return recordedOf(path, kept);
  if (reply === replyAround(path, fork.target))
    return { ...recordedOf(path, kept), runsCallsLive: false, isCaller: true };
  const result = lastResultOf(path, reply);
  const latest = fork.recorded
    .map((each) => through(each, pathBefore(each, fork.until).findLast(isSpoken)))
    .reduce((one, other) => (numberOf(one.at(-1)?.id ?? '') > numberOf(other.at(-1)?.id ?? '') ? one : other));
  const hasRowsAsAtFork = (event: LogEvent): boolean => sameJson(rowsOf(through(path, event)), rowsOf(latest));
  if (result && hasRowsAsAtFork(result)) return recordedOf(path, through(path, result));

  const ranBeside = (each: LogEvent[]): boolean =>
    each !== path &&
    each.some(
      (event) =>
        hasCalls(event) &&
        numberOf(event.id) < numberOf(result?.id ?? '') &&
        numberOf(lastResultOf(each, event)?.id ?? '') >= numberOf(fork.until),
    );
  if (!hasRowsAsAtFork(reply) && fork.recorded.some(ranBeside)) {
    throw new UserError(
      t`Several conversations were writing at once around ${fork.step.id}, and their rows cannot be told apart. Rerun an earlier step.`,
    );
  }
  return recordedOf(path, kept);
}

function recordedOf(path: LogEvent[], kept: LogEvent[]): Recorded {
  const last = kept.findLast(isSpoken);
  const ahead = through(kept, last).filter(
    (event) => event.type === 'question' || event.type === 'reply' || event.type === 'result',
  );
  return { path, head: kept.at(-1), ahead, runsCallsLive: hasCalls(last) };
}

function lastResultOf(path: LogEvent[], reply: LogEvent): LogEvent | undefined {
  const later = path.slice(path.indexOf(reply) + 1).filter(isSpoken);
  const end = later.findIndex(({ type }) => type !== 'result');
  return end < 0 ? later.at(-1) : later[end - 1];
}

function rowsOf(path: LogEvent[]): unknown {
  return netChanges(fold(path).data.writes);
}

export function through(path: LogEvent[], last: LogEvent | undefined): LogEvent[] {
  return last ? path.slice(0, path.indexOf(last) + 1) : [];
}
