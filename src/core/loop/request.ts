import { isObject } from '../../base/json';
import type { Block, Message } from '../log/messages';
import { type Setup, specOf } from '../log/setup';
import type { BranchState, Entry } from '../log/state';
import type { ModelRequest, ToolChoice } from '../ports/model';
import { dueForSummary, summaryOf, summaryRequest, visibleEntries } from './history';
import { digestAfter, isSigned, openingDigest } from './signatures';

/** A forced tool choice applies only to a turn's first reply, or the model could never answer. */
export function toolChoiceFor(setup: Setup, earlierReplies: number): ToolChoice {
  return setup.toolChoice === 'none' || earlierReplies === 0 ? setup.toolChoice : 'auto';
}

/** The one function that builds a request, for the provider and for the inspector alike. */
export function buildRequest(state: BranchState, setup: Setup): ModelRequest {
  const summary = summaryOf(state, setup);
  const due = dueForSummary(state, setup);
  if (due) return summaryRequest(due.entries, summary, setup);
  const toolChoice = toolChoiceFor(setup, state.turn?.accepted ?? 0);
  const reminder = state.turn?.discarded.length ? reminderOf(toolChoice) : undefined;
  const system = [setup.system, reminder].filter((text) => text?.trim()).join('\n\n');
  const tools = setup.tools.filter((tool) => tool.enabled).map(specOf);
  const opening = { model: setup.model, ...(system && { system }), tools, toolChoice };
  const entries = [...(summary ? [summaryEntry(summary)] : []), ...visibleEntries(state, setup)];
  return { ...opening, messages: legalMessages(entries, opening) };
}

function summaryEntry(summary: string): Entry {
  const text = `[Summary of the earlier conversation]\n${summary}\n[End of the summary]`;
  return { message: { role: 'user', content: [{ text }] }, source: '', turn: '' };
}

/** A sentence for the prompt, after a model that cannot be forced has ignored the tool choice. */
function reminderOf(choice: ToolChoice): string | undefined {
  if (typeof choice === 'object') return `You must call the tool ${choice.tool} before you answer.`;
  return choice === 'required' ? 'You must call a tool before you answer.' : undefined;
}

export function legalMessages(entries: Entry[], opening: Omit<ModelRequest, 'messages'>): Message[] {
  const { provider, id } = opening.model;
  const messages: Message[] = [];
  let digest = entries.some((entry) => entry.signedOver) ? openingDigest(opening) : '';
  for (const { message, model: author, signedOver } of entries) {
    // Reasoning goes back only to the model that wrote it.
    const isOwn = author?.provider === provider && author.id === id;
    const legal = legalMessage(message, isOwn && (signedOver === digest || !message.content.some(isSigned)));
    if (legal.content.every((block) => 'reasoningContent' in block)) continue;
    digest &&= digestAfter(digest, legal.content);
    const previous = messages.at(-1);
    if (previous?.role !== legal.role) messages.push(legal);
    else messages.splice(-1, 1, { role: legal.role, content: [...previous.content, ...legal.content] });
  }
  return messages;
}

function legalMessage({ role, content }: Message, keepReasoning: boolean): Message {
  return { role, content: textBeforeCalls(content.flatMap((block) => legalBlock(block, keepReasoning))) };
}

function legalBlock(block: Block, keepReasoning: boolean): Block[] {
  if ('text' in block) return block.text.trim() ? [block] : [];
  if ('reasoningContent' in block) return keepReasoning ? [block] : [];
  if ('toolUse' in block) {
    const { toolUseId, name, input } = block.toolUse;
    return [{ toolUse: { toolUseId, name: legalName(name) || 'unnamed', input: isObject(input) ? input : {} } }];
  }
  if (!('toolResult' in block)) return 'image' in block ? [block] : [];
  const isBlank = block.toolResult.content.every((part) => 'text' in part && !part.text.trim());
  return [isBlank ? { toolResult: { ...block.toolResult, content: [{ text: '(no output)' }] } } : block];
}

function textBeforeCalls(content: Block[]): Block[] {
  const firstCall = content.findIndex((block) => 'toolUse' in block);
  if (firstCall < 0) return content;
  const rest = content.slice(firstCall);
  const isText = (block: Block): boolean => 'text' in block;
  return [...content.slice(0, firstCall), ...rest.filter(isText), ...rest.filter((block) => !isText(block))];
}

/** Tool names and call ids share one alphabet and one length limit. */
export function legalName(name: string): string {
  return name.replace(/[^a-zA-Z0-9_-]/g, '_').slice(0, 64);
}
