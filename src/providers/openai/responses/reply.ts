import type {
  Response,
  ResponseOutputItem,
  ResponseReasoningItem,
  ResponseStreamEvent,
} from 'openai/resources/responses/responses';
import { type Json, type JsonObject, own } from '../../../base/json';
import type { Reasoning } from '../../../core/log/messages';
import type { Delta, RawBlock, RawReply } from '../../../core/ports/model';
import { ServerError } from '../../shared/http/server-error';
import { withoutOpaque } from '../../shared/opaque';
import type { Exchange } from '../../shared/remote-provider';
import { usageOf } from '../usage';

const incompleteReasons: Record<string, string> = {
  max_output_tokens: 'max_tokens',
  content_filter: 'content_filtered',
};

/** Gathers the events of a Responses stream into a reply. Deltas are only shown: the finished items are the reply. */
export class ResponseBuilder {
  private readonly items: ResponseOutputItem[] = [];
  private response: Response | undefined;

  constructor(private readonly onDelta: (delta: Delta) => void) {}

  get hasStopped(): boolean {
    return this.response !== undefined;
  }

  /** Undefined until the response has ended. */
  get id(): string | undefined {
    return this.response?.id;
  }

  get output(): ResponseOutputItem[] {
    return this.items.length > 0 ? this.items : (this.response?.output ?? []);
  }

  /** Throws a ServerError if the event is one. */
  add(event: ResponseStreamEvent): void {
    const { onDelta } = this;
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        onDelta({ kind: 'text', text: event.delta });
        break;
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        onDelta({ kind: 'reasoning', text: event.delta });
        break;
      case 'response.output_item.added':
        if (event.item.type === 'function_call') onDelta({ kind: 'call', name: event.item.name });
        break;
      case 'response.output_item.done':
        this.items.push(event.item);
        break;
      case 'response.completed':
      case 'response.incomplete':
        this.response = event.response;
        break;
      case 'response.failed':
        throw new ServerError({ ...event.response.error });
      case 'error':
        throw new ServerError({ code: event.code, message: event.message });
    }
  }

  /** Undefined when the stream did not say how the response ended, at which the SDK raises nothing. */
  finish(): RawReply | undefined {
    const { response } = this;
    if (!response) return undefined;
    const { incomplete_details: incomplete, status } = response;
    const blocks = this.output.map(blockOf);
    const usage = usageOf(response.usage as Json | undefined);
    const finished = blocks.some((block) => 'toolCall' in block) ? 'tool_use' : 'end_turn';
    const cut = incomplete?.reason ?? (status === 'incomplete' ? status : undefined);
    return { blocks, stopReason: cut ? (own(incompleteReasons, cut) ?? cut) : finished, ...(usage && { usage }) };
  }
}

export async function readResponse(
  events: AsyncIterable<ResponseStreamEvent>,
  { onDelta, onPiece }: Exchange,
): Promise<RawReply | undefined> {
  const builder = new ResponseBuilder(onDelta);
  for await (const event of events) {
    onPiece('delta' in event ? event.delta : undefined);
    builder.add(event);
  }
  return withoutOpaque(builder.finish());
}

function blockOf(item: ResponseOutputItem): RawBlock {
  if (item.type === 'function_call') return { toolCall: { id: item.call_id, name: item.name, json: item.arguments } };
  if (item.type === 'message') {
    const text = item.content.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('');
    return { text, ...(item.phase && { phase: item.phase }) };
  }
  if (item.type === 'reasoning') return reasoningBlock(item);
  return { opaque: { api: 'responses', block: item as unknown as JsonObject } };
}

export function reasoningBlock(item: ResponseReasoningItem): { reasoningContent: Reasoning } {
  const { type, id, summary = [], content, encrypted_content } = item;
  const text = [...summary, ...(content ?? [])].map((part) => part.text).join('\n\n');
  // With nothing stored, an item that lacks its encrypted content is refused.
  const replay = encrypted_content && { type, id, summary: summary.map((part) => ({ ...part })), encrypted_content };
  return { reasoningContent: { reasoningText: { text }, ...(replay && { replay }) } };
}
