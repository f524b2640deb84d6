import { messageOf } from '../../base/errors';
import { type Json, nestsDeeperThan, quoteBigIntegers } from '../../base/json';
import { t } from '../../base/l10n';
import type { Ending, Reply } from '../log/events';
import type { BranchState } from '../log/fold';
import { type Block, textOf, toolUsesOf } from '../log/messages';
import type { RawReply, ToolChoice } from '../ports/model';
import type { Answer } from './gate';
import { legalName } from './request';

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
  const broken: [string, { json: string; error: string }][] = [];
  const content = raw.blocks.flatMap((block): Block[] => {
    if (!('toolCall' in block)) return 'text' in block && !block.text.trim() ? [] : [block];
    const { id, name, json } = block.toolCall;
    let toolUseId = legalName(id);
    for (let number = taken.size + 1; !toolUseId || taken.has(toolUseId); number++) toolUseId = `tooluse_${number}`;
    taken.add(toolUseId);
    const parsed = parseArguments(json);
    if ('error' in parsed) broken.push([toolUseId, { json: json.slice(0, 2000), error: parsed.error }]);
    return [{ toolUse: { toolUseId, name, input: 'input' in parsed ? parsed.input : {} } }];
  });
  const discarded = reasonToDiscard(content, raw.stopReason, choice);
  return {
    type: 'reply',
    content,
    stopReason: raw.stopReason,
    ms,
    ...(raw.usage && { usage: raw.usage }),
    ...(broken.length > 0 && { broken: Object.fromEntries(broken) }),
    ...(discarded && { discarded }),
  };
}

/** The user's reply in the model's place. It is read as a model's would be, and never discarded. */
export function writtenReply(
  { text = '', calls = [] }: Extract<Answer, { action: 'playModel' }>,
  state: BranchState,
): Reply {
  const blocks = [{ text }, ...calls.map(({ name, json }) => ({ toolCall: { id: '', name, json } }))];
  const stopReason = calls.length > 0 ? 'tool_use' : 'end_turn';
  return { ...readReply({ blocks, stopReason }, state, 'auto', 0), author: 'user' };
}

function reasonToDiscard(content: Block[], stopReason: string, choice: ToolChoice): string | undefined {
  if (stopReason === 'malformed_tool_use' || stopReason === 'malformed_model_output') {
    return t`the model's output was malformed (${stopReason})`;
  }
  if (!finishedReasons.includes(stopReason)) return undefined;
  const calls = toolUsesOf(content);
  if (typeof choice === 'object' && !calls.some((call) => call.name === choice.tool)) {
    return t`toolChoice demands a call to ${choice.tool}, and the model made none`;
  }
  if (calls.length > 0) return undefined;
  if (choice === 'required') return t`toolChoice demands a tool call, and the model made none`;
  return stopReason === 'tool_use' ? t`the model stopped to use a tool, but named none` : undefined;
}

/** How this reply ends its turn, or undefined when it has calls to run. The limits are the agent file's and Spotter's. */
export function endingAfter(reply: Reply, ownLimit?: number, defaultLimit?: number): Ending | undefined {
  const hasCalls = toolUsesOf(reply.content).length > 0;
  const end = (status: Ending['status'], cause: string, nextStep: string): Ending => ({
    type: 'ending',
    status,
    message: [cause, hasCalls && t`None of its tool calls was run.`, nextStep].filter(Boolean).join(' '),
  });
  switch (reply.stopReason) {
    case 'max_tokens': {
      const ending = ownLimit
        ? end(
            'cut_off',
            t`The reply was cut at the limit of ${ownLimit} tokens.`,
            t`Raise model.maxTokens in the agent file, then retry.`,
          )
        : end(
            'cut_off',
            defaultLimit
              ? t`The reply was cut at ${defaultLimit} tokens, which is Spotter's limit when the agent file sets none.`
              : t`The reply was cut at the service's own limit, since the agent file sets none.`,
            t`Set model.maxTokens in the agent file, then retry.`,
          );
      return { ...ending, setting: ['model', 'maxTokens'] };
    }
    case 'model_context_window_exceeded':
      return end(
        'cut_off',
        t`The reply was cut because the conversation fills the model's context window.`,
        t`The next question leaves the oldest turns out, or you can start a new conversation.`,
      );
    case 'guardrail_intervened':
      return end('blocked', t`A guardrail blocked the reply.`, t`Ask in other words, or review the guardrail.`);
    case 'content_filtered':
      return end('blocked', t`The provider's content filter blocked the reply.`, t`Ask in other words.`);
  }
  if (!finishedReasons.includes(reply.stopReason)) {
    return end(
      'failed',
      t`The model stopped for an unknown reason (${reply.stopReason}).`,
      t`Retry, or change the model.`,
    );
  }
  // Some models say end_turn although they made calls, so the calls decide.
  if (hasCalls) return undefined;
  if (textOf(reply.content)) return { type: 'ending', status: 'answered' };
  return end('failed', t`The model ended its turn with no answer.`, t`Retry, or ask in other words.`);
}
