import { isObject, type Json, type JsonObject, own } from '../../core/json';
import { t } from '../../core/l10n';
import type { Delta, RawBlock, RawReply, Usage } from '../../core/model';
import { ServerError } from './server-error';
import { ToolCalls } from './tool-calls';

const stopReasons: Record<string, string> = {
  stop: 'end_turn',
  tool_calls: 'tool_use',
  length: 'max_tokens',
  model_length: 'model_context_window_exceeded',
  content_filter: 'content_filtered',
};

/** Folds the chunks of a stream, or one whole completion, into a reply. */
export class ReplyBuilder {
  private text = '';
  private reasoning = '';
  private finishReason = '';
  private usage: Usage | undefined;
  private readonly calls = new ToolCalls((name) => this.onDelta({ kind: 'call', name }));

  constructor(private readonly onDelta: (delta: Delta) => void) {}

  /** Throws a ServerError if the chunk carries one. */
  add(chunk: JsonObject): void {
    if (chunk.error || chunk.object === 'error') throw new ServerError(chunk);
    this.usage = usageOf(chunk.usage) ?? this.usage;
    const choice = Array.isArray(chunk.choices) ? chunk.choices[0] : undefined;
    if (!isObject(choice)) return;
    if (choice.error) throw new ServerError(choice);
    if (choice.finish_reason === 'error') throw new ServerError(t`The reply ended with finish_reason "error".`);
    if (isObject(choice.delta)) this.addContent(choice.delta, false);
    else if (isObject(choice.message)) this.addContent(choice.message, true);
    // The first reason stands, so that a later `stop` cannot hide a `length`.
    this.finishReason ||= stringOf(choice.finish_reason);
  }

  /** Undefined until the model has said why it stopped. [DONE] is no proof: a gateway can add it to a cut stream. */
  reply(): RawReply | undefined {
    if (!this.finishReason) return undefined;
    const blocks: RawBlock[] = [
      ...(this.reasoning ? [{ reasoningContent: { reasoningText: { text: this.reasoning } } }] : []),
      ...(this.text ? [{ text: this.text }] : []),
      ...this.calls.all.map((toolCall) => ({ toolCall })),
    ];
    const said = own(stopReasons, this.finishReason) ?? this.finishReason;
    const stopReason = said === 'end_turn' && this.calls.all.length > 0 ? 'tool_use' : said;
    return { blocks, stopReason, ...(this.usage && { usage: this.usage }) };
  }

  private addContent(part: JsonObject, whole: boolean): void {
    // Some servers send the same words in both fields.
    this.addReasoning(stringOf(part.reasoning_content) || stringOf(part.reasoning));
    for (const piece of Array.isArray(part.content) ? part.content : [part.content]) {
      if (isObject(piece)) this.addReasoning(textIn(piece.thinking));
      this.addText(textIn(piece));
    }
    this.addText(stringOf(part.refusal));
    if (Array.isArray(part.tool_calls)) this.calls.add(part.tool_calls, whole);
  }

  private addReasoning(text: string): void {
    this.reasoning += text;
    if (text) this.onDelta({ kind: 'reasoning', text });
  }

  private addText(text: string): void {
    this.text += text;
    if (text) this.onDelta({ kind: 'text', text });
  }
}

function usageOf(usage: Json | undefined): Usage | undefined {
  if (!isObject(usage)) return undefined;
  const [prompt, outputTokens] = [countOf(usage.prompt_tokens), countOf(usage.completion_tokens)];
  // No prompt is empty, so zero means that the server did not count.
  if (!prompt || outputTokens === undefined) return undefined;
  const details = isObject(usage.prompt_tokens_details) ? usage.prompt_tokens_details : {};
  const cached = Math.min(countOf(details.cached_tokens) ?? 0, prompt);
  return { inputTokens: prompt - cached, outputTokens, ...(cached > 0 && { cacheReadTokens: cached }) };
}

function countOf(value: Json | undefined): number | undefined {
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
}

function stringOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : '';
}

/** Text comes as a string, or as parts that each hold some. */
function textIn(value: Json | undefined): string {
  if (Array.isArray(value)) return value.map(textIn).join('');
  return stringOf(isObject(value) ? value.text : value);
}
