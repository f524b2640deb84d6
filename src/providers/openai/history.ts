import { createHash } from 'node:crypto';
import { type Block, type Message, type ToolResult, textOf, toolUsesOf } from '../../core/messages';

type WireCall = { id: string; type: 'function'; function: { name: string; arguments: string } };
export type WireMessage =
  | { role: 'system' | 'user'; content: string }
  | { role: 'assistant'; content: string | null; tool_calls?: WireCall[] }
  | { role: 'tool'; tool_call_id: string; content: string };

interface Dialect {
  legalId: RegExp;
  userAfterResults: boolean;
}

const openAi: Dialect = { legalId: /^.{1,40}$/, userAfterResults: true };
/** Mistral's rules are in its chat templates too, so they hold on any server. */
const mistral: Dialect = { legalId: /^[a-zA-Z0-9]{9}$/, userAfterResults: false };
const mistralModels = /(mis|mix|minis|magis|codes|devs|pix)tral/i;

/** Fills an assistant message that must exist and has nothing to say. */
const noReply: WireMessage = { role: 'assistant', content: '(no reply)' };

/** Reasoning is left out: the API has no field for it, and strict servers refuse the fields that others add. */
export function wireHistory(messages: Message[], modelId: string): WireMessage[] {
  const dialect = mistralModels.test(modelId) ? mistral : openAi;
  return messages.flatMap(({ role, content }, index) =>
    role === 'assistant'
      ? [assistantMessage(content, dialect)]
      : userMessages(content, messages[index - 1]?.content ?? [], dialect),
  );
}

function assistantMessage(blocks: Block[], dialect: Dialect): WireMessage {
  const content = textOf(blocks);
  const calls = toolUsesOf(blocks).map(
    ({ toolUseId, name, input }): WireCall => ({
      id: wireId(toolUseId, dialect),
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    }),
  );
  if (calls.length > 0) return { role: 'assistant', content: content || null, tool_calls: calls };
  return content ? { role: 'assistant', content } : noReply;
}

function userMessages(blocks: Block[], previous: Block[], dialect: Dialect): WireMessage[] {
  // Many chat templates drop the ids, which leaves the model only the order to pair by.
  const order = toolUsesOf(previous).map((call) => call.toolUseId);
  const results = blocks
    .flatMap((block) => ('toolResult' in block ? [block.toolResult] : []))
    .sort((a, b) => order.indexOf(a.toolUseId) - order.indexOf(b.toolUseId))
    .map((result) => toolMessage(result, dialect));
  const texts = blocks.flatMap((block) => ('text' in block ? [block.text] : []));
  if (texts.length === 0) return results;
  const bridge = results.length > 0 && !dialect.userAfterResults ? [noReply] : [];
  return [...results, ...bridge, { role: 'user', content: texts.join('\n\n') }];
}

/** There is no status field, so only the words can say that the call failed. */
function toolMessage({ toolUseId, status, content }: ToolResult, dialect: Dialect): WireMessage {
  const text = content.map((part) => part.text).join('\n');
  const needsLabel = status === 'error' && !/^error\b/i.test(text);
  return { role: 'tool', tool_call_id: wireId(toolUseId, dialect), content: needsLabel ? `Error: ${text}` : text };
}

/** Another model's id may not fit. A digest is the same in every request, which keeps the server's cache warm. */
function wireId(id: string, { legalId }: Dialect): string {
  if (legalId.test(id)) return id;
  return createHash('sha256').update(id).digest('base64').replace(/\W/g, '').slice(0, 9);
}
