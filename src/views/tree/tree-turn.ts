import { t } from '../../base/l10n';
import { joinFacts, summarize } from '../../base/text';
import type { LogEvent } from '../../core/log/events';
import { imageLine } from '../../core/log/images';
import { type Block, type Message, textOf } from '../../core/log/messages';
import { hasRequest } from '../../core/log/sent-request';
import type { Setup } from '../../core/log/setup';
import type { Entry } from '../../core/log/state';
import { callsIn, type ModelStep, type Note, type ToolStep, type Turn } from '../../core/log/turns';
import { answersAt } from '../../core/loop/gate';
import { shownModelLabel } from '../../core/model-names';
import { discardText, isFinishedReply } from '../endings';
import { noteWording, replyFacts } from '../labels';
import type { RunConversation } from '../program-run';
import { isStale } from '../staleness';
import { shownEvent } from './shown-json';
import { callNode, changedRowNodes } from './tree-call';
import { type TreeNode, tooltipOf } from './tree-node';

/** An entry of agent.messages, with its number in the whole list. */
export interface NumberedEntry extends Entry {
  number: number;
}

export interface TreeScope {
  /** The agent file as it is now, unless it has errors. */
  today?: Setup;
  breakpoints: ReadonlySet<string>;
  requestOf(event: LogEvent): unknown;
  /** By the key of the call that they ran in. */
  subAgents?: ReadonlyMap<string, RunConversation[]>;
}

const authorIcons = { user: 'person', import: 'inbox', program: 'inbox' };
const noteIcons = {
  changes: 'database',
  notice: 'warning',
  request: 'info',
  retry: 'sync',
  trim: 'fold',
  summary: 'fold',
  hold: 'debug-stackframe',
  ending: 'circle-slash',
};

/** A turn's entries of agent.messages, with its notes and discarded replies between them. */
export function turnChildren(parent: TreeNode, turn: Turn, entries: NumberedEntry[], scope: TreeScope): TreeNode[] {
  const entryOf = (source: string, role: Message['role']): NumberedEntry | undefined =>
    entries.find((entry) => entry.source === source && entry.message.role === role);
  // A withdrawn question has left agent.messages, and so has no number.
  const question = entryOf(turn.key, 'user') ?? { message: { role: 'user', content: [{ text: turn.event.text }] } };
  const asked = {
    ...messageNode(parent, question, 'question', turn.key, []),
    step: turn.key,
    tags: ['question', 'rerun'],
  };
  const rest = turn.items.flatMap((item): TreeNode[] => {
    if (item.kind === 'note') return [noteNode(parent, item, scope)];
    const results = entryOf(item.key, 'user');
    const reply = replyNode(parent, item, turn, entryOf(item.key, 'assistant'), scope);
    const lastCall = item.calls.findLast((call) => call.step)?.key ?? item.key;
    return results ? [reply, messageNode(parent, results, `${item.key}.results`, lastCall, item.calls)] : [reply];
  });
  return [asked, ...rest];
}

function messageNode(
  parent: TreeNode,
  { message, number }: { message: Message; number?: number },
  name: string,
  key: string,
  calls: ToolStep[],
): TreeNode {
  const hasResults = message.content.some((block) => 'toolResult' in block);
  const node: TreeNode = {
    id: `${parent.id}/${name}`,
    label: number === undefined ? message.role : `${number}. ${message.role}`,
    description: hasResults ? undefined : summarize(textOf(message.content), 200),
    tooltip: hasResults ? t`Tool results go back to the model in a user message.` : tooltipOf(textOf(message.content)),
    icon: hasResults ? 'reply' : 'account',
    tags: ['message'],
    expanded: hasResults,
    branch: parent.branch,
    key,
    json: () => message,
    children: () => message.content.map((block, index) => blockNode(node, block, index, calls)),
  };
  return node;
}

function replyNode(
  parent: TreeNode,
  modelStep: ModelStep,
  turn: Turn,
  entry: NumberedEntry | undefined,
  scope: TreeScope,
): TreeNode {
  const { event, setup, calls, key } = modelStep;
  const model = event.author ? undefined : setup?.model;
  const facts = replyFacts({ event, setup });
  const isScripted = model?.provider === 'script';
  const request = (): unknown =>
    event.author
      ? {
          neverSent: t`No model was called for this reply. This is what one would have been sent.`,
          request: scope.requestOf(event),
        }
      : scope.requestOf(event);
  const node: TreeNode = {
    id: `${parent.id}/${key}`,
    label: entry ? `${entry.number}. assistant` : event.discarded ? t`Discarded reply` : 'assistant',
    description: joinFacts([isScripted && t`scripted`, facts]),
    tooltip: [model && shownModelLabel(model), facts, event.discarded && t`Discarded: ${discardText(event.discarded)}.`]
      .filter(Boolean)
      .join('\n'),
    icon: entry ? (event.author ? authorIcons[event.author] : 'sparkle') : 'trash',
    tone: entry && isFinishedReply(event) ? undefined : 'warning',
    tags: event.author === 'program' ? ['reply'] : ['reply', 'request', 'rerun'],
    expanded: entry !== undefined,
    branch: parent.branch,
    key,
    step: key,
    json: () => entry?.message ?? shownEvent(event),
    request,
    children: () => {
      const remaining = [...calls];
      const turnCalls = callsIn([turn]).map(({ call }) => call);
      return event.content.map((block, index) => {
        const call = 'toolUse' in block ? remaining.shift() : undefined;
        if (!call) return blockNode(node, block, index, calls);
        return callNode(node, call, {
          calls: turnCalls,
          stale: isStale(call, scope.today),
          breakpoint: scope.breakpoints.has(call.call.name),
          subAgents: scope.subAgents?.get(call.key),
          isHistory: event.author === 'program',
        });
      });
    },
  };
  return node;
}

function blockNode(parent: TreeNode, block: Block, index: number, calls: ToolStep[]): TreeNode {
  const leaf = (label: string, icon: string, text: string): TreeNode => ({
    id: `${parent.id}/${index}`,
    label,
    description: summarize(text, 200),
    tooltip: tooltipOf(text),
    icon,
    tags: ['block'],
    branch: parent.branch,
    key: parent.key,
    json: () => block,
  });
  if ('toolResult' in block) {
    const { toolUseId, status, content } = block.toolResult;
    const key = calls.find(({ call }) => call.toolUseId === toolUseId)?.key ?? parent.key;
    const text = content
      .map((part) => ('text' in part ? part.text : imageLine(part)))
      .filter(Boolean)
      .join('\n');
    const node = { ...leaf('toolResult', status === 'error' ? 'error' : 'output', text), key };
    return status === 'error' ? { ...node, tone: 'error' } : node;
  }
  if ('image' in block) return leaf('image', 'file-media', imageLine(block));
  if ('reasoningContent' in block) {
    const reasoning = block.reasoningContent;
    return leaf(
      'reasoningContent',
      'lightbulb',
      'reasoningText' in reasoning ? reasoning.reasoningText.text : t`(redacted)`,
    );
  }
  return leaf('text', 'comment', textOf([block]));
}

function noteNode(parent: TreeNode, { key, event, isOver }: Note, scope: TreeScope): TreeNode {
  const { title, text, tone } = noteWording(event, isOver);
  const node: TreeNode = {
    id: `${parent.id}/${key}`,
    label: title,
    description: summarize(text, 200),
    tooltip: tooltipOf(text || title),
    icon: noteIcons[event.type],
    tone,
    tags: ['note', ...(hasRequest(event) ? ['request'] : []), ...(event.type === 'hold' ? answersAt(event.stop) : [])],
    branch: parent.branch,
    key,
    ...(event.type === 'hold' && { stop: event.id, held: event.stop.at }),
    json: () => shownEvent(event),
    request: () => scope.requestOf(event),
  };
  return event.type === 'changes' ? { ...node, children: () => changedRowNodes(node, event.changes) } : node;
}
