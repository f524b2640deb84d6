import { messageOf } from '../../base/errors';
import { type Json, nestsDeeperThan, quoteBigIntegers } from '../../base/json';
import { answered, type Cause, type Discard, type Ending, type Status } from '../log/endings';
import type { Reply } from '../log/events';
import { type Block, type ReplyBlock, textOf, toolUsesOf } from '../log/messages';
import type { BranchState } from '../log/state';
import type { RawReply, ToolChoice } from '../ports/model';
import type { Answer } from './gate';
import { legalName } from './request';

type Played = Extract<Answer, { action: 'playModel' }>;

const maxArgumentLength = 1_000_000;
const maxArgumentDepth = 64;
const finishedReasons = ['tool_use', 'end_turn', 'stop_sequence'];

/** Arguments as a model, or a user, wrote them. No text at all means no arguments, and so does `null`. */
export function parseArguments(json: string): { input: Json } | { error: string } {
  if (json.length > maxArgumentLength) return { error: `they are longer than ${maxArgumentLength} characters` };
  try {
    const input: Json = JSON.parse(quoteBigIntegers(json.trim()) || 'null') ?? {};
    return nestsDeeperThan(input, maxArgumentDepth) ? { error: `they nest over ${maxArgumentDepth} deep` } : { input };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

/** Turns what a provider sent into a reply event: arguments parsed, and each call with an id of its own. */
export function readReply(raw: RawReply, state: BranchState, choice: ToolChoice, ms: number): Reply {
  const taken = new Set<string>();
  for (const { message } of state.entries)
    for (const block of message.content) if ('toolUse' in block) taken.add(block.toolUse.toolUseId);
  const reply = replyOf(raw, ms, (id) => {
    let toolUseId = legalName(id);
    for (let number = taken.size + 1; !toolUseId || taken.has(toolUseId); number++) toolUseId = `tooluse_${number}`;
    taken.add(toolUseId);
    return toolUseId;
  });
  const discarded = reasonToDiscard(reply.content, raw.stopReason, choice);
  return { ...reply, ...(discarded && { discarded }) };
}

export function replyOf({ blocks, stopReason, usage }: RawReply, ms: number, idFor: (id: string) => string): Reply {
  const broken: [string, { json: string; error: string }][] = [];
  const content = blocks.flatMap((block): ReplyBlock[] => {
    if (!('toolCall' in block)) return 'text' in block && !block.text.trim() ? [] : [block];
    const { id, name, json } = block.toolCall;
    const toolUseId = idFor(id);
    const parsed = parseArguments(json);
    if ('error' in parsed) broken.push([toolUseId, { json: json.slice(0, 2000), error: parsed.error }]);
    return [{ toolUse: { toolUseId, name, input: 'input' in parsed ? parsed.input : {} } }];
  });
  return {
    type: 'reply',
    content,
    stopReason,
    ms,
    ...(usage && { usage }),
    ...(broken.length > 0 && { broken: Object.fromEntries(broken) }),
  };
}

/** The user's reply in the model's place. It is read as a model's would be, and never discarded. */
export function writtenReply(answer: Played, state: BranchState): Reply {
  return { ...readReply(writtenBlocks(answer), state, 'auto', 0), author: 'user' };
}

export function writtenBlocks({ text = '', calls = [] }: Played): RawReply {
  const blocks = [{ text }, ...calls.map(({ name, json }) => ({ toolCall: { id: '', name, json } }))];
  return { blocks, stopReason: calls.length > 0 ? 'tool_use' : 'end_turn' };
}

function reasonToDiscard(content: Block[], stopReason: string, choice: ToolChoice): Discard | undefined {
  if (['malformed_tool_use', 'malformed_model_output'].includes(stopReason)) return { code: 'malformed', stopReason };
  if (!finishedReasons.includes(stopReason)) return undefined;
  const calls = toolUsesOf(content);
  if (typeof choice === 'object' && !calls.some((call) => call.name === choice.tool)) {
    return { code: 'choice_ignored', tool: choice.tool };
  }
  if (calls.length > 0) return undefined;
  if (choice === 'required') return { code: 'choice_ignored' };
  return stopReason === 'tool_use' ? { code: 'no_tool_named' } : undefined;
}

/** How this reply ends its turn, or undefined when it has calls to run. `ownLimit` is the agent file's `maxTokens`. */
export function endingAfter(
  { content, stopReason }: Reply,
  ownLimit?: number,
  defaultLimit?: number,
): Ending | undefined {
  const hasCalls = toolUsesOf(content).length > 0;
  const end = (status: Status, cause: Cause): Ending => ({
    type: 'ending',
    status,
    cause,
    ...(hasCalls && { leftCalls: true }),
  });
  switch (stopReason) {
    case 'max_tokens': {
      const cause: Cause = { code: 'max_tokens', limit: ownLimit ?? defaultLimit, isDefault: !ownLimit || undefined };
      return { ...end('cut_off', cause), setting: ['model', 'maxTokens'] };
    }
    case 'model_context_window_exceeded':
      return end('cut_off', { code: 'window_full' });
    case 'guardrail_intervened':
      return end('blocked', { code: 'guardrail' });
    case 'content_filtered':
      return end('blocked', { code: 'content_filter' });
  }
  if (!finishedReasons.includes(stopReason)) return end('failed', { code: 'unknown_stop_reason', stopReason });
  // Some models say end_turn although they made calls, so the calls decide.
  if (hasCalls) return undefined;
  return textOf(content) ? answered : end('failed', { code: 'no_answer' });
}
