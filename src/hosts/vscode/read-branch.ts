import { inSlices, ownTurn } from '../../base/workers/slices';
import { storyOf, type TurnStory, tellStory } from '../../conversation/turns';
import type { EventTree } from '../../core/log/event-tree';
import { fold } from '../../core/log/fold';
import { sizeOf } from '../../core/log/request-size';
import { buildRequest } from '../../core/loop/request';
import { traceReplies } from '../../features/provenance/provenance';
import { type Report, reportOf } from '../../views/report';
import { spendingInTurns } from '../../views/spending';

const eventsInSlice = 400;
/** By tree and branch. Once a branch has been read, what it gains is little. */
const readings = new WeakMap<EventTree, Map<string, Promise<void>>>();

function* read(tree: EventTree, branch: string): Generator<void, void> {
  const turns = yield* tellStory(tree, branch);
  for (const turn of turns) yield void spendingInTurns([turn]);
  const path = tree.path(branch);
  for (let end = eventsInSlice; end < path.length; end += eventsInSlice) {
    const state = fold(path.slice(0, end));
    yield;
    // The next question then finds each message measured already.
    if (state.setup) yield void sizeOf(buildRequest(state, state.setup));
  }
}

/** A branch's story. A long one is first read in slices, after which what the views ask of it is at hand. */
export async function readBranch(tree: EventTree, branch: string): Promise<TurnStory[]> {
  const ofTree = readings.get(tree) ?? new Map<string, Promise<void>>();
  const reading = ofTree.get(branch) ?? inSlices(read(tree, branch));
  readings.set(tree, ofTree.set(branch, reading));
  await reading;
  // Several views are waiting to draw it.
  if (tree.size > eventsInSlice) await ownTurn();
  return storyOf(tree, branch);
}

/** What `spotter show --json` prints, without holding the editor. */
export async function readReport(tree: EventTree, branch: string): Promise<Report> {
  await inSlices(traceReplies(await readBranch(tree, branch)));
  return reportOf(tree, branch);
}
