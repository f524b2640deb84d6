import { type EventTree, numberOf } from './event-tree';
import type { EventOf, LogEvent } from './events';
import { toolUsesOf } from './messages';

/* A program's run keeps the log's lock from start to end, so its events are those between two launches. */

/** The launch of the run that wrote this event. Undefined in a conversation of Spotter's own loop. */
export function launchOf(tree: EventTree, event: LogEvent | undefined): EventOf<'launch'> | undefined {
  return event && tree.launches.findLast(({ id }) => numberOf(id) <= numberOf(event.id));
}

/** The path of each conversation of a run, in the order in which they ended. A rerun has those that it replayed too. */
export function conversationsOf(tree: EventTree, launch: EventOf<'launch'>): LogEvent[][] {
  const next = tree.launches[tree.launches.indexOf(launch) + 1];
  const own = tree.branches
    .map((branch) => pathBefore(tree.path(branch), next?.id))
    .filter((path) => numberOf(path.at(-1)?.id ?? '') >= numberOf(launch.id));
  const earlier = launch.replays && launchOf(tree, tree.event(launch.replays.step));
  const replayed = (earlier ? conversationsOf(tree, earlier) : [])
    .map((path) => pathBefore(path, launch.replays?.until))
    .filter(([root]) => root);
  // A later branch that leaves this run's conversation has a part of it, so the longest path from each root counts.
  const byRoot = new Map([...replayed, ...own.sort((a, b) => a.length - b.length)].map((path) => [path[0], path]));
  return [...byRoot.values()].sort((a, b) => lastSpoken(a) - lastSpoken(b));
}

/** The branches of the run that wrote a branch's last event. */
export function branchesBeside(tree: EventTree, branch: string): string[] {
  const launch = launchOf(tree, tree.head(branch));
  return launch ? conversationsOf(tree, launch).flatMap((path) => path.at(-1)?.branch ?? []) : [];
}

/** The reply of one conversation whose calls ran for as long as another lasted, as with a sub-agent. */
export function replyAround(outer: LogEvent[], inner: LogEvent[]): EventOf<'reply'> | undefined {
  const began = numberOf(inner[0]?.id ?? '');
  const reply = pathBefore(outer, inner[0]?.id).findLast(isSpoken);
  const next = outer.find((event) => isSpoken(event) && numberOf(event.id) > began);
  return hasCalls(reply) && (!next || numberOf(next.id) > lastSpoken(inner)) ? reply : undefined;
}

/** What to give a program so that it goes as in this run. */
export function inputOf(launch: EventOf<'launch'>, recorded: LogEvent[][]): string[] {
  const [typed] = recorded.flat().flatMap((event) => (event.type === 'exit' && event.typed ? [event.typed] : []));
  return launch.questions ?? typed ?? typedQuestions(recorded).map(({ text }) => text);
}

/** Where Spotter does not see what is typed, the questions that reached the model stand in for it. */
export function typedQuestions(recorded: LogEvent[][]): EventOf<'question'>[] {
  return recorded
    .filter((inner) => !recorded.some((outer) => replyAround(outer, inner)))
    .flatMap(newQuestionsIn)
    .sort((a, b) => numberOf(a.id) - numberOf(b.id));
}

/** Without the questions of a history that the program brought. */
export function newQuestionsIn(path: LogEvent[]): EventOf<'question'>[] {
  const spoken = path.filter(isSpoken);
  const isHistory = (next: LogEvent | undefined): boolean => next?.type === 'reply' && next.author === 'program';
  return spoken.flatMap((event, at) => (event.type === 'question' && !isHistory(spoken[at + 1]) ? event : []));
}

export function pathBefore(path: LogEvent[], id: string | undefined): LogEvent[] {
  return id ? path.filter((event) => numberOf(event.id) < numberOf(id)) : path;
}

export type Spoken = EventOf<'question' | 'reply' | 'result'>;

/** Whether the event went between the program and its model. */
export function isSpoken(event: LogEvent): event is Spoken {
  return event.type === 'question' || event.type === 'reply' || (event.type === 'result' && !event.call.unseen);
}

export function hasCalls(event: LogEvent | undefined): event is EventOf<'reply'> {
  return event?.type === 'reply' && toolUsesOf(event.content).length > 0;
}

function lastSpoken(path: LogEvent[]): number {
  return numberOf(path.findLast(isSpoken)?.id ?? '');
}
