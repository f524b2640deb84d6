import { imagesIn } from '../../core/log/images';
import { type Block, labelledText, type Message, toolUsesOf } from '../../core/log/messages';
import { isSigned } from '../../core/loop/signatures';
import { filledParts, imagesAfterResults, withoutImages } from '../shared/images';
import type { Family } from './families';
import type { WireBlock, WireMessage } from './wire-types';

/** Fills an assistant message that must exist and has nothing to say. */
const noReply = { text: '(no reply)' };

/** The history in the form that this family takes. Without `withTools`, Bedrock refuses any tool block in it. */
export function wireHistory(messages: Message[], family: Family, withTools: boolean): WireMessage[] {
  const readable = family.images === 'none' ? withoutImages(messages) : messages;
  const history = withTools ? readable : toolBlocksAsText(readable);
  return history.flatMap(({ role, content }, index) =>
    role === 'assistant'
      ? [assistantMessage(content, family)]
      : userMessages(
          family.images === 'prompts' ? imagesAfterResults(content) : content,
          history[index - 1]?.content ?? [],
          family,
        ),
  );
}

function assistantMessage(blocks: Block[], family: Family): WireMessage {
  const content: WireBlock[] = [];
  for (const block of blocks) {
    if ('reasoningContent' in block && !isSentBack(block, family)) continue;
    // Text after a call is reported to hide the call from Bedrock's pairing check.
    const firstCall = 'text' in block ? content.findIndex((earlier) => 'toolUse' in earlier) : -1;
    content.splice(firstCall < 0 ? content.length : firstCall, 0, wireBlock(block, family));
  }
  if (!content.some((block) => 'text' in block || 'toolUse' in block)) content.push(noReply);
  return { role: 'assistant', content };
}

function userMessages(blocks: Block[], previous: Block[], family: Family): WireMessage[] {
  const calls = toolUsesOf(previous).map((call) => call.toolUseId);
  const results = blocks
    .filter((block) => 'toolResult' in block)
    .sort((a, b) => calls.indexOf(a.toolResult.toolUseId) - calls.indexOf(b.toolResult.toolUseId))
    .map((block) => wireBlock(block, family));
  const prompt = blocks.filter((block) => 'text' in block || 'image' in block);
  if (family.textBesideResults || results.length === 0 || prompt.length === 0) {
    return [{ role: 'user', content: [...results, ...prompt] }];
  }
  return [
    { role: 'user', content: results },
    { role: 'assistant', content: [noReply] },
    { role: 'user', content: prompt },
  ];
}

function wireBlock(block: Block, family: Family): WireBlock {
  if ('toolUse' in block) {
    const { toolUseId, name, input } = block.toolUse;
    return { toolUse: { toolUseId, name, input } };
  }
  if ('text' in block) return { text: block.text };
  if ('opaque' in block) return block.opaque.block as WireBlock;
  if (!('toolResult' in block)) return block;
  const { toolUseId, status } = block.toolResult;
  const content = imagesIn([block]).length > 0 ? filledParts(block.toolResult) : block.toolResult.content;
  if (family.resultStatus) return { toolResult: { toolUseId, content, status } };
  return {
    toolResult: { toolUseId, content: status === 'error' ? [{ text: labelledText(block.toolResult) }] : content },
  };
}

function isSentBack(block: Block, family: Family): boolean {
  return family.reasoning === 'signed' ? isSigned(block) : family.reasoning === 'all';
}

/** Reasoning goes too when anything is rewritten, because its signature can cover the messages before it. */
function toolBlocksAsText(messages: Message[]): Message[] {
  if (messages.every((message) => toolUsesOf(message.content).length === 0)) return messages;
  return messages.map(({ role, content }) => ({
    role,
    content: content.flatMap((block): Block[] => {
      if ('toolUse' in block) {
        const { toolUseId, name, input } = block.toolUse;
        return [{ text: `[Tool call ${toolUseId}: ${name} ${JSON.stringify(input)}]` }];
      }
      if ('toolResult' in block) {
        const text = `[Result of tool call ${block.toolResult.toolUseId}: ${labelledText(block.toolResult)}]`;
        return [{ text }, ...imagesIn([block])];
      }
      return 'text' in block || 'image' in block ? [block] : [];
    }),
  }));
}
