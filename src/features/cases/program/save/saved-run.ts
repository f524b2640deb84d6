import { UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import { type EventTree, numberOf } from '../../../../core/log/event-tree';
import type { EventOf, LogEvent } from '../../../../core/log/events';
import { conversationsOf, inputOf, launchOf, pathBefore } from '../../../../core/log/program-runs';
import type { Turn } from '../../../../core/log/turns';
import { failureIn } from '../run/run-program';
import { endOf, hasOverlap, openingsOf, wholeTurns } from '../run/whole-run';

/** The part of a program's run that a case is saved from. */
export interface SavedRun {
  launch: EventOf<'launch'>;
  paths: LogEvent[][];
  given: string[];
  /** One for each question, or one for them all where conversations went on at once. */
  turns: Turn[];
  end: LogEvent | undefined;
}

/** The whole run that wrote a branch, or that run up to the end of the turn that a key lies in. */
export function savedRunOf(tree: EventTree, branch: string, key: string | undefined): SavedRun | undefined {
  const launch = launchOf(tree, tree.head(branch));
  if (!launch) return undefined;
  const id = key?.split('.')[0];
  const all = conversationsOf(tree, launch);
  if (id && !all.flat().some((event) => event.id === id)) throw new UserError(t`That turn is not on this branch.`);
  const asked = inputOf(launch, all);
  const openings = openingsOf(all, asked);
  // A program that asks its own questions cannot be made to end sooner. Several conversations suggest one.
  const isAsked = launch.questions !== undefined || new Set(openings.map((each) => each?.branch)).size === 1;
  const next =
    id && isAsked && !hasOverlap(all) ? openings.findIndex((each) => each && numberOf(each.id) > numberOf(id)) : -1;
  const [cut, given] = next > 0 ? [openings[next], asked.slice(0, next)] : [undefined, asked];
  const paths = all
    .map((path) => pathBefore(path, cut?.id))
    .filter((path) => path.some(({ type }) => type === 'reply'));
  const turns = wholeTurns(paths, openingsOf(paths, hasOverlap(paths) ? [] : given));
  const isOver = cut !== undefined || endOf(paths)?.type === 'exit';
  const failure = failureIn(paths);
  if (failure) throw new UserError(t`This run cannot be a case. ${failure}`);
  if (turns.at(-1)?.ending?.status !== 'answered' || !isOver)
    throw new UserError(t`This turn has no full answer yet. Finish or retry it, then save it as a test.`);
  return { launch, paths, given: given.filter((text) => text.trim()), turns, end: cut ?? endOf(paths) };
}
