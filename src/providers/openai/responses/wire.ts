import type { JsonObject } from '../../../base/json';
import { dataUrlOf, imagesIn } from '../../../core/log/images';
import { type Block, type ImageBlock, labelledText, type Message, type ToolResult } from '../../../core/log/messages';
import type { ModelRequest } from '../../../core/ports/model';
import { fitToolSchema, withItems } from '../../shared/tool-schema';
import { isReasoningModel, offeredTools } from '../settings';

/** The API refuses a lower limit. */
const minOutputTokens = 16;

/** The body of POST /responses. The service keeps nothing, so the whole history goes each time. */
export function responsesRequest({ model, system, messages, tools, toolChoice }: ModelRequest): JsonObject {
  const { id = '', maxTokens, temperature, topP, reasoningEffort: effort } = model;
  const offered = offeredTools(tools, toolChoice).map(({ name, description, input }) => ({
    type: 'function',
    name,
    ...(description && { description }),
    parameters: withItems(fitToolSchema(input)),
    // Left out, it may turn itself on, and then every optional argument is demanded.
    strict: false,
  }));
  return {
    model: id,
    ...(system && { instructions: system }),
    input: messages.flatMap(itemsOf),
    ...(offered.length > 0 && { tools: offered, ...(toolChoice !== 'auto' && { tool_choice: 'required' }) }),
    ...(maxTokens !== undefined && { max_output_tokens: Math.max(maxTokens, minOutputTokens) }),
    ...(temperature !== undefined && { temperature }),
    ...(topP !== undefined && { top_p: topP }),
    ...(effort && { reasoning: { effort, ...(effort !== 'none' && { summary: 'auto' }) } }),
    ...((effort || isReasoningModel(id)) && { include: ['reasoning.encrypted_content'] }),
    store: false,
    stream: true,
  };
}

function itemsOf({ role, content }: Message): JsonObject[] {
  return content.flatMap((block: Block): JsonObject[] => {
    if ('text' in block) return [{ role, content: block.text, ...(block.phase && { phase: block.phase }) }];
    if ('image' in block) return [{ role, content: [inputImage(block)] }];
    if ('toolUse' in block) {
      const { toolUseId, name, input } = block.toolUse;
      return [{ type: 'function_call', call_id: toolUseId, name, arguments: JSON.stringify(input) }];
    }
    if ('toolResult' in block) {
      const { toolResult } = block;
      return [{ type: 'function_call_output', call_id: toolResult.toolUseId, output: outputOf(toolResult) }];
    }
    if (!('reasoningContent' in block)) return [];
    const replay = 'replay' in block.reasoningContent ? block.reasoningContent.replay : undefined;
    return replay?.type === 'reasoning' ? [replay] : [];
  });
}

function outputOf(result: ToolResult): string | JsonObject[] {
  const text = labelledText(result);
  const images = imagesIn(result.content).map(inputImage);
  return images.length === 0 ? text : [...(text.trim() ? [{ type: 'input_text', text }] : []), ...images];
}

function inputImage(image: ImageBlock): JsonObject {
  return { type: 'input_image', image_url: dataUrlOf(image), detail: 'auto' };
}
