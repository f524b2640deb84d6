import { counted, t } from '../../base/l10n';
import { joinFacts, localTime, summarize } from '../../base/text';
import type { Listed } from '../../conversation/lookup';
import type { EventTree } from '../../core/log/event-tree';
import type { Stop } from '../../core/log/events';
import { stateOf, turnsOf } from '../../core/log/fold';
import { messagesOf } from '../../core/log/state';
import { stopIn, type Turn } from '../../core/log/turns';
import { turnIdsIn, visibleEntries } from '../../core/loop/history';
import { branchOriginText } from '../branch-origin';
import { damageNotice, statusLabels, statusTone, stopLabels } from '../labels';
import { exitOf, subAgentsOf } from '../program-run';
import { endedText, exitText } from '../program-words';
import { spendingInTurns, spendingText } from '../spending';
import { type TreeNode, tooltipOf } from './tree-node';
import { type NumberedEntry, type TreeScope, turnChildren } from './tree-turn';

interface ConversationScope extends TreeScope {
  /** The branch that the chat shows. */
  current?: string;
  isRunning(branch: string): boolean;
  /** A program may still go on with the branch, though it is on another just now. */
  isOpen?(branch: string): boolean;
}

const groupSize = 100;

/** How many of a long branch's first turns are folded into groups, so that a redraw costs the same at any length. */
function countGroupedTurns(turns: Turn[]): number {
  return Math.max(Math.floor((turns.length - 10) / groupSize), 0) * groupSize;
}

/** Where the loop is held on any of these branches. An approval comes first, since it waits for a decision. */
function heldAt(tree: EventTree, branches: string[], isRunning: (branch: string) => boolean): Stop['at'] | undefined {
  const stops = branches.flatMap((branch) => {
    const head = tree.head(branch);
    const last = head?.type === 'setup' ? tree.event(head.parent ?? '') : head;
    return last?.type === 'hold' && !isRunning(branch) ? [last.stop.at] : [];
  });
  return stops.includes('approval') ? 'approval' : stops[0];
}

/** `prefix` keeps the ids of two agents apart. */
export function conversationNode(prefix: string, { id, log, error }: Listed, scope: ConversationScope): TreeNode {
  const base = { id: `${prefix}/${id}`, tags: ['conversation'] };
  if (!log)
    return {
      ...base,
      tags: ['unreadable'],
      label: t`${id} cannot be opened`,
      description: error,
      tooltip: error,
      icon: 'error',
      tone: 'error',
      json: () => ({ error }),
    };
  const { tree } = log;
  const { branches, latest } = tree;
  const isCurrent = branches.includes(scope.current ?? '');
  const branch = (isCurrent ? scope.current : latest?.branch) ?? id;
  const damage = damageNotice(log);
  const held = heldAt(tree, branches, scope.isRunning);
  const facts = joinFacts([
    held && stopLabels[held],
    branches.length > 1 && counted(branches.length, 'branch', 'branches'),
    localTime(latest?.at),
  ]);
  const idleIcon = held ? 'debug-pause' : damage ? 'warning' : 'comment-discussion';
  return {
    ...base,
    label: summarize(tree.title, 100),
    description: facts,
    tooltip: tooltipOf([tree.title, facts, id, damage].filter(Boolean).join('\n')),
    icon: branches.some(scope.isRunning) ? 'loading~spin' : idleIcon,
    held,
    expanded: isCurrent,
    branch,
    json: () => messagesOf(stateOf(tree, branch)),
    children: () =>
      branches.length > 1
        ? branches.map((each, index) => branchNode(`${base.id}/${each}`, tree, each, index, scope))
        : turnNodes(`${base.id}/${branch}`, tree, branch, scope),
  };
}

/** The id of the node that shows a place of a branch. */
export function nodeIdOf(prefix: string, tree: EventTree, branch: string, key: string): string | undefined {
  const turns = turnsOf(tree, branch);
  for (const [index, turn] of turns.entries()) {
    const group = index < countGroupedTurns(turns) ? `turns-${index - (index % groupSize)}/` : '';
    const turnId = `${prefix}/${tree.id}/${branch}/${group}${turn.key}`;
    if (turn.key === key) return `${turnId}/question`;
    for (const item of turn.items) {
      if (item.key === key) return `${turnId}/${key}`;
      if (item.kind === 'reply' && item.calls.some((call) => call.key === key)) return `${turnId}/${item.key}/${key}`;
    }
  }
  return undefined;
}

function branchNode(id: string, tree: EventTree, branch: string, index: number, scope: ConversationScope): TreeNode {
  const isCurrent = branch === scope.current;
  const held = heldAt(tree, [branch], scope.isRunning);
  return {
    id,
    label: t`Branch ${index + 1}`,
    description: joinFacts([isCurrent && t`in the chat`, held && stopLabels[held], branchOriginText(tree, branch)]),
    tooltip: branch,
    icon: 'git-branch',
    tone: isCurrent ? 'held' : undefined,
    held,
    tags: ['branch'],
    expanded: isCurrent,
    branch,
    json: () => messagesOf(stateOf(tree, branch)),
    children: () => turnNodes(id, tree, branch, scope),
  };
}

function turnNodes(prefix: string, tree: EventTree, branch: string, scope: ConversationScope): TreeNode[] {
  const turns = turnsOf(tree, branch);
  const grouped = countGroupedTurns(turns);
  const groups = Array.from({ length: grouped / groupSize }, (_, index): TreeNode => {
    const [from, to] = [index * groupSize, (index + 1) * groupSize];
    const id = `${prefix}/turns-${from}`;
    const children = (): TreeNode[] => turnRange(id, tree, branch, [from, to], scope);
    const json = (): unknown => children().flatMap((turn) => turn.json());
    return { id, label: t`Turns ${from + 1} to ${to}`, icon: 'layers', tags: ['group'], children, json };
  });
  return [
    ...groups,
    ...turnRange(prefix, tree, branch, [grouped, turns.length], scope),
    ...exitNodes(prefix, tree, branch),
  ];
}

function exitNodes(prefix: string, tree: EventTree, branch: string): TreeNode[] {
  const exit = exitOf(tree, branch);
  if (!exit) return [];
  return [
    {
      id: `${prefix}/exit`,
      label: t`Program ended`,
      description: exitText(exit),
      tooltip: endedText(exit),
      icon: 'terminal',
      tone: exit.status ? 'error' : undefined,
      tags: ['note'],
      branch,
      json: () => exit,
    },
  ];
}

function turnRange(
  prefix: string,
  tree: EventTree,
  branch: string,
  [from, to]: [number, number],
  scope: ConversationScope,
): TreeNode[] {
  const folded = stateOf(tree, branch);
  const { turns } = folded;
  const entries = new Map(turns.slice(from, to).map(({ key }): [string, NumberedEntry[]] => [key, []]));
  const seen = new Set(turnIdsIn(visibleEntries(folded, folded.setup)));
  for (const [index, entry] of folded.entries.entries()) entries.get(entry.turn)?.push({ ...entry, number: index + 1 });
  return turns.slice(from, to).map((turn, offset) => {
    const index = from + offset;
    const own = entries.get(turn.key) ?? [];
    const isLast = index === turns.length - 1;
    const state = turnState(turn, isLast && scope.isRunning(branch), scope.isOpen?.(branch));
    const node: TreeNode = {
      id: `${prefix}/${turn.key}`,
      label: t`Turn ${index + 1}`,
      description: joinFacts([state.text, !seen.has(turn.key) && t`no longer sent`, summarize(turn.event.text, 120)]),
      tooltip: tooltipOf(
        [counted(own.length, 'message'), spendingText(spendingInTurns([turn])), turn.event.text]
          .filter(Boolean)
          .join('\n'),
      ),
      icon: state.icon,
      tone: state.tone,
      tags: ['turn', 'question', 'rerun'],
      unseen: !seen.has(turn.key),
      expanded: isLast,
      branch,
      key: turn.key,
      step: turn.key,
      json: () => own.map((entry) => entry.message),
      children: () => turnChildren(node, turn, own, { ...scope, subAgents: subAgentsOf(tree, branch) }),
    };
    return node;
  });
}

function turnState(
  turn: Turn,
  isRunning: boolean,
  isOpen = false,
): Pick<TreeNode, 'icon' | 'tone'> & { text?: string } {
  // A program runs on after its answer.
  if (isRunning && turn.ending?.status !== 'answered') return { icon: 'loading~spin' };
  if (stopIn([turn])) return { icon: 'debug-pause', tone: 'held', text: t`held` };
  if (!turn.ending && isOpen) return { icon: 'watch', text: t`waiting` };
  if (!turn.ending) return { icon: 'debug-disconnect', tone: 'warning', text: t`unfinished` };
  const { status } = turn.ending;
  if (status === 'answered') return { icon: 'sync' };
  return {
    icon: status === 'failed' ? 'error' : 'circle-slash',
    tone: statusTone(status),
    text: statusLabels[status].toLowerCase(),
  };
}
