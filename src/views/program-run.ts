import { type EventTree, numberOf } from '../core/log/event-tree';
import type { EventOf, LogEvent } from '../core/log/events';
import { turnsOf } from '../core/log/fold';
import { conversationsOf, launchOf, replyAround } from '../core/log/program-runs';
import type { Tool } from '../core/log/setup';
import { repliesIn, type ToolStep } from '../core/log/turns';

/* How the conversations of one run of a program stand to each other. */

export interface RunConversation {
  branch: string;
  question: string;
}

/** The call in which a conversation ran. */
export interface Caller {
  branch: string;
  key: string;
  name: string;
}

/** The conversations of the run that wrote this branch, in the order in which they began. */
export function conversationsBeside(tree: EventTree, branch: string): RunConversation[] {
  return pathsBeside(tree, branch).map(conversationAt);
}

/** By the key of each of the branch's calls, the conversations that ran inside it. */
export function subAgentsOf(tree: EventTree, branch: string): Map<string, RunConversation[]> {
  const [paths, own] = [pathsBeside(tree, branch), tree.path(branch)];
  const found = new Map<string, RunConversation[]>();
  for (const inner of paths.filter((path) => replyAround(own, path))) {
    const caller = callerAmong(tree, paths, inner);
    if (caller?.branch === branch) found.set(caller.key, [...(found.get(caller.key) ?? []), conversationAt(inner)]);
  }
  return found;
}

export function callerOf(tree: EventTree, branch: string): Caller | undefined {
  return callerAmong(tree, pathsBeside(tree, branch), tree.path(branch));
}

/** How the branch's last run ended, if it has. */
export function exitOf(tree: EventTree, branch: string): EventOf<'exit'> | undefined {
  const last = tree.path(branch).findLast(({ type }) => type === 'exit' || type === 'launch');
  return last?.type === 'exit' ? last : undefined;
}

/** The tools that the program offered on these branches, each as it was last described. */
export function programTools(tree: EventTree, branches: string[]): Tool[] {
  const setups = branches.flatMap((branch) => tree.path(branch).filter((event) => event.type === 'setup'));
  return [...new Map(setups.flatMap(({ setup }) => setup.tools.map((tool) => [tool.name, tool]))).values()];
}

function pathsBeside(tree: EventTree, branch: string): LogEvent[][] {
  const launch = tree.branches.length > 1 && launchOf(tree, tree.head(branch));
  if (!launch) return [];
  const own = tree.path(branch);
  return conversationsOf(tree, launch)
    .map((path) => (path[0] === own[0] ? own : path))
    .sort((a, b) => numberOf(a[0]?.id ?? '') - numberOf(b[0]?.id ?? ''));
}

function conversationAt(path: LogEvent[]): RunConversation {
  return { branch: path.at(-1)?.branch ?? '', question: path.find((event) => event.type === 'question')?.text ?? '' };
}

/** The innermost reply around it. Of that reply's calls, the one that was given its question, else the first. */
function callerAmong(tree: EventTree, paths: LogEvent[][], inner: LogEvent[]): Caller | undefined {
  const around = paths.flatMap((outer) => {
    const reply = replyAround(outer, inner);
    return reply ? { reply, branch: conversationAt(outer).branch } : [];
  });
  const [nearest] = around.sort((a, b) => numberOf(b.reply.id) - numberOf(a.reply.id));
  if (!nearest) return undefined;
  const { branch, reply } = nearest;
  const calls = repliesIn(turnsOf(tree, branch)).find(({ event }) => event === reply)?.calls ?? [];
  const asked = JSON.stringify(conversationAt(inner).question).slice(1, -1);
  const call: ToolStep | undefined = calls.find((each) => JSON.stringify(each.call.input).includes(asked)) ?? calls[0];
  return call && { branch, key: call.key, name: call.call.name };
}
