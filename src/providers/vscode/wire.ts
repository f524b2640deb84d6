import type { Json, JsonObject } from '../../base/json';
import { mediaTypeOf } from '../../core/log/images';
import { type Block, labelledText } from '../../core/log/messages';
import type { ModelRequest, ToolSpec } from '../../core/ports/model';
import { imagesAfterResults, withNewestImages } from '../shared/images';
import { fitToolSchema, withItems } from '../shared/tool-schema';

export type WirePart =
  | { type: 'text'; value: string }
  /** `data` is base64. */
  | { type: 'image'; mimeType: string; data: string }
  | { type: 'toolCall'; callId: string; name: string; input: Json }
  | { type: 'toolResult'; callId: string; content: string[] };
export type WireMessage = { role: 'user' | 'assistant'; content: WirePart[] };
export type WireTool = { name: string; description: string; inputSchema: JsonObject };
export type WireRequest = { messages: WireMessage[]; tools?: WireTool[]; toolMode?: 'auto' | 'required' };

const afterResults = 'Continue with these tool results.';

/** What goes to `sendRequest`. The API has no system role, so the prompt opens the first user message. */
export function wireRequest(request: ModelRequest): WireRequest {
  const messages = withNewestImages(request.messages)
    .map(({ role, content }): WireMessage => ({ role, content: imagesAfterResults(content).flatMap(partsOf) }))
    .filter(({ content }) => content.length > 0);
  // The editor's providers join text parts with nothing between them.
  if (request.system) messages[0]?.content.unshift({ type: 'text', value: `${request.system}\n\n` });
  // Copilot's Auto chooses a model by the last user text, and refuses a message that has none.
  const last = messages.at(-1)?.content;
  const isAuto = /(^|\/)auto$/.test(request.model.id ?? '');
  if (isAuto && last?.every(({ type }) => type === 'toolResult')) last.push({ type: 'text', value: afterResults });
  return { messages, ...toolsOf(request) };
}

function partsOf(block: Block): WirePart[] {
  if ('text' in block) return [{ type: 'text', value: block.text }];
  if ('image' in block) return [{ type: 'image', mimeType: mediaTypeOf(block), data: block.image.source.bytes }];
  if ('toolUse' in block) {
    const { toolUseId, name, input } = block.toolUse;
    return [{ type: 'toolCall', callId: toolUseId, name, input }];
  }
  if ('toolResult' in block) {
    return [{ type: 'toolResult', callId: block.toolResult.toolUseId, content: [labelledText(block.toolResult)] }];
  }
  // Reasoning is another provider's, and has no part here.
  return [];
}

/** There is no mode that names a tool or forbids them all. The loop refuses the calls that break the choice. */
function toolsOf({ tools, toolChoice, messages }: ModelRequest): Omit<WireRequest, 'messages'> {
  // Some models refuse a history of calls that comes without tools.
  const hasCalls = messages.some(({ content }) => content.some((block) => 'toolUse' in block));
  if (toolChoice === 'none' && !hasCalls) return {};
  const offered = typeof toolChoice === 'object' ? tools.filter(({ name }) => name === toolChoice.tool) : tools;
  if (offered.length === 0) return {};
  // Copilot throws when it is required to choose among several.
  const isRequired = toolChoice !== 'auto' && toolChoice !== 'none' && offered.length === 1;
  return { tools: offered.map(wireTool), toolMode: isRequired ? 'required' : 'auto' };
}

function wireTool({ name, description = '', input }: ToolSpec): WireTool {
  return { name, description, inputSchema: withItems(fitToolSchema(input)) };
}
