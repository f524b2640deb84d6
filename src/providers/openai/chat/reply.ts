import { isObject, type Json, type JsonObject, own } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { Delta, RawBlock, RawReply, Usage } from '../../../core/ports/model';
import { ServerError } from '../../shared/http/server-error';
import { ReplyTextParser } from '../../shared/model-text';
import { usageOf } from '../usage';
import { ToolCallAssembler } from './tool-calls';
import { OtherCalls, VerbatimText } from './verbatim';

const stopReasons: Record<string, string> = {
  stop: 'end_turn',
  tool_calls: 'tool_use',
  length: 'max_tokens',
  model_length: 'model_context_window_exceeded',
  content_filter: 'content_filtered',
};

/** Folds the chunks of a stream, or one whole completion, into a reply. */
export class ChatReplyBuilder {
  private readonly text: ReplyTextParser | VerbatimText;
  private readonly otherCalls: OtherCalls | undefined;
  private reasoning = '';
  private finishReason = '';
  private usage: Usage | undefined;
  private readonly calls = new ToolCallAssembler((name) => this.onDelta({ kind: 'call', name }));

  /** With `'verbatim'` the reply is read as a program's SDK reads it: no thought or call is looked for in its text. */
  constructor(
    toolNames: readonly string[] | 'verbatim',
    private readonly onDelta: (delta: Delta) => void,
  ) {
    this.text = toolNames === 'verbatim' ? new VerbatimText(onDelta) : new ReplyTextParser(toolNames, onDelta);
    this.otherCalls = toolNames === 'verbatim' ? new OtherCalls() : undefined;
  }

  get hasStopped(): boolean {
    return this.finishReason !== '';
  }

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
  finish(): RawReply | undefined {
    if (!this.finishReason) return undefined;
    const calls = this.calls.all;
    const reported = own(stopReasons, this.finishReason) ?? this.finishReason;
    // The calls decide, since servers say `stop` after calls and `tool_calls` after a call that they left in the text.
    const isFinished = reported === 'end_turn' || reported === 'tool_use';
    const written = this.text.finish(isFinished ? 'end_turn' : reported);
    const replay = calls.some(({ extra }) => extra) && { extra_content: calls.map(({ extra }) => extra ?? null) };
    const blocks: RawBlock[] = [
      ...(this.reasoning || replay
        ? [{ reasoningContent: { reasoningText: { text: this.reasoning }, ...(replay && { replay }) } }]
        : []),
      // A server that read the calls may have left them in the text as well.
      ...written.blocks.filter((block) => calls.length === 0 || !('toolCall' in block)),
      ...calls.map(({ id, name, json }) => ({ toolCall: { id, name, json } })),
      ...(this.otherCalls?.blocks() ?? []),
    ];
    const isToolUse = isFinished && (calls.length > 0 || reported === 'tool_use');
    return {
      blocks,
      stopReason: isToolUse ? 'tool_use' : written.stopReason,
      ...(this.usage && { usage: this.usage }),
    };
  }

  private addContent(part: JsonObject, whole: boolean): void {
    // Some servers send the same words in both fields.
    this.addReasoning(stringOf(part.reasoning_content) || stringOf(part.reasoning));
    for (const piece of Array.isArray(part.content) ? part.content : [part.content]) {
      if (isObject(piece)) this.addReasoning(textIn(piece.thinking));
      this.text.add(textIn(piece));
    }
    this.text.add(stringOf(part.refusal));
    if (isObject(part.function_call)) this.otherCalls?.addLegacy(part.function_call);
    if (!Array.isArray(part.tool_calls)) return;
    for (const call of part.tool_calls.filter(isObject)) {
      if (this.otherCalls && isObject(call.custom)) this.otherCalls.addCustom(call, call.custom);
      else this.calls.add(call, whole);
    }
  }

  private addReasoning(text: string): void {
    this.reasoning += text;
    if (text) this.onDelta({ kind: 'reasoning', text });
  }
}

function stringOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : '';
}

/** Text comes as a string, or as parts that each hold some. */
function textIn(value: Json | undefined): string {
  if (Array.isArray(value)) return value.map(textIn).join('');
  return stringOf(isObject(value) ? value.text : value);
}
