import { createHash } from 'node:crypto';
import type { Json } from '../../../base/json';
import { dataUrlOf } from '../../../core/log/images';
import {
  type Block,
  labelledText,
  type Message,
  reasoningIn,
  reasoningTextOf,
  type ToolResult,
  textOf,
  toolNameOf,
  toolUsesOf,
} from '../../../core/log/messages';
import { imagesAfterResults } from '../../shared/images';
import { wasWritten, writtenReply, writtenResult } from '../../shared/written-calls';

type WireCall = { id: string; type: 'function'; function: { name: string; arguments: string }; extra_content?: Json };
type WirePart = { type: 'text'; text: string } | { type: 'image_url'; image_url: { url: string } };
export type WireMessage =
  | { role: 'system'; content: string }
  | { role: 'user'; content: string | WirePart[] }
  | { role: 'assistant'; content: string | null; reasoning_content?: string; tool_calls?: WireCall[] }
  | { role: 'tool'; tool_call_id: string; content: string };

/** Rules for the history that differ by family of model. */
interface HistoryRules {
  legalId: RegExp;
  userAfterResults: boolean;
  /** Every assistant message must bring its reasoning back. Strict servers refuse the field. */
  needsReasoning?: true;
  /** What a reply's first call carries when it has no signature of its own. */
  unsigned?: Json;
}

const openAi: HistoryRules = { legalId: /^.{1,40}$/, userAfterResults: true };
/** By the model's name, since its rules hold behind any gateway. Mistral's are in its chat templates too. */
const rulesByModel: [RegExp, HistoryRules][] = [
  [/(mis|mix|minis|magis|codes|devs|pix)tral/i, { legalId: /^[a-zA-Z0-9]{9}$/, userAfterResults: false }],
  [/(^|\/)deepseek-(?!r1|coder)/i, { ...openAi, needsReasoning: true }],
  [/gemini-(?![12])/i, { ...openAi, unsigned: { google: { thought_signature: 'skip_thought_signature_validator' } } }],
];

/** Fills an assistant message that must exist and has nothing to say. */
const noReply = '(no reply)';

export function wireHistory(messages: Message[], modelId: string): WireMessage[] {
  const rules = rulesByModel.find(([pattern]) => pattern.test(modelId))?.[1] ?? openAi;
  return messages.flatMap(({ role, content }, index) =>
    role === 'assistant'
      ? [assistantMessage(content, rules)]
      : userMessages(imagesAfterResults(content), messages[index - 1]?.content ?? [], rules),
  );
}

function assistantMessage(blocks: Block[], rules: HistoryRules): WireMessage {
  // A server that missed a call in the text leaves calls out of its prompt too, so the call goes back as text.
  const written = toolUsesOf(blocks).filter(({ toolUseId }) => wasWritten(toolUseId));
  const content = writtenReply(textOf(blocks), written);
  const extras = reasoningIn(blocks).flatMap((each) =>
    'replay' in each ? [each.replay?.extra_content ?? []].flat() : [],
  );
  const calls = toolUsesOf(blocks).map(({ toolUseId, name, input }, index): WireCall => {
    const extra = extras[index] ?? (index === 0 ? rules.unsigned : undefined);
    return {
      id: wireId(toolUseId, rules),
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
      ...(extra ? { extra_content: extra } : {}),
    };
  });
  const reasoning = rules.needsReasoning && { reasoning_content: reasoningTextOf(blocks) };
  if (calls.length > 0) return { role: 'assistant', content: content || null, ...reasoning, tool_calls: calls };
  return { role: 'assistant', content: content || noReply, ...reasoning };
}

function userMessages(blocks: Block[], previous: Block[], rules: HistoryRules): WireMessage[] {
  // Many chat templates drop the ids, which leaves the model only the order to pair by.
  const order = toolUsesOf(previous).map((call) => call.toolUseId);
  const results = blocks
    .flatMap((block) => ('toolResult' in block ? [block.toolResult] : []))
    .sort((a, b) => order.indexOf(a.toolUseId) - order.indexOf(b.toolUseId))
    .map((result) => toolMessage(result, previous, rules));
  const parts = blocks.flatMap(userPart);
  if (parts.length === 0) return results;
  const bridge = results.length > 0 && !rules.userAfterResults ? [assistantMessage([], rules)] : [];
  // Some servers take only a string, so parts are sent only when there is an image.
  const isText = parts.every((part) => part.type === 'text');
  return [
    ...results,
    ...bridge,
    { role: 'user', content: isText ? parts.map(({ text }) => text).join('\n\n') : parts },
  ];
}

function userPart(block: Block): WirePart[] {
  if ('image' in block) return [{ type: 'image_url', image_url: { url: dataUrlOf(block) } }];
  return 'text' in block ? [{ type: 'text', text: block.text }] : [];
}

function toolMessage(result: ToolResult, previous: Block[], rules: HistoryRules): WireMessage {
  const text = labelledText(result);
  const content = wasWritten(result.toolUseId) ? writtenResult(toolNameOf(result, previous), text) : text;
  return { role: 'tool', tool_call_id: wireId(result.toolUseId, rules), content };
}

/** Another model's id may not fit. A digest is the same in every request, which keeps the server's cache warm. */
function wireId(id: string, { legalId }: HistoryRules): string {
  if (legalId.test(id)) return id;
  return createHash('sha256').update(id).digest('base64').replace(/\W/g, '').slice(0, 9);
}
