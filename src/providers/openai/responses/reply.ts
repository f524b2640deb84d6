import type { Response, ResponseOutputItem, ResponseStreamEvent } from 'openai/resources/responses/responses';
import { type Json, own } from '../../../base/json';
import type { RawBlock, RawReply } from '../../../core/ports/model';
import { ServerError } from '../../shared/http/server-error';
import type { Exchange } from '../../shared/remote-provider';
import { usageOf } from '../usage';

const incompleteReasons: Record<string, string> = {
  max_output_tokens: 'max_tokens',
  content_filter: 'content_filtered',
};

/** Gathers the events of a Responses stream into a reply. Deltas are only shown: the finished items are the reply. */
export async function readResponse(
  events: AsyncIterable<ResponseStreamEvent>,
  { onDelta, onPiece }: Exchange,
): Promise<RawReply | undefined> {
  const items: ResponseOutputItem[] = [];
  let response: Response | undefined;
  for await (const event of events) {
    onPiece('delta' in event ? event.delta : undefined);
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
        items.push(event.item);
        break;
      case 'response.completed':
      case 'response.incomplete':
        response = event.response;
        break;
      case 'response.failed':
        throw new ServerError({ ...event.response.error });
      case 'error':
        throw new ServerError({ code: event.code, message: event.message });
    }
  }
  // The SDK raises nothing when the stream does not say how the response ended.
  if (!response) return undefined;
  const { output = [], incomplete_details: incomplete, status } = response;
  const blocks = (items.length > 0 ? items : output).flatMap(blocksOf);
  const usage = usageOf(response.usage as Json | undefined);
  const finished = blocks.some((block) => 'toolCall' in block) ? 'tool_use' : 'end_turn';
  const cut = incomplete?.reason ?? (status === 'incomplete' ? status : undefined);
  return { blocks, stopReason: cut ? (own(incompleteReasons, cut) ?? cut) : finished, ...(usage && { usage }) };
}

function blocksOf(item: ResponseOutputItem): RawBlock[] {
  if (item.type === 'function_call') return [{ toolCall: { id: item.call_id, name: item.name, json: item.arguments } }];
  if (item.type === 'message') {
    const text = item.content.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('');
    return [{ text, ...(item.phase && { phase: item.phase }) }];
  }
  if (item.type !== 'reasoning') return [];
  const { type, id, summary = [], content, encrypted_content } = item;
  const text = [...summary, ...(content ?? [])].map((part) => part.text).join('\n\n');
  // With nothing stored, an item that lacks its encrypted content is refused.
  const replay = encrypted_content && { type, id, summary: summary.map((part) => ({ ...part })), encrypted_content };
  return [{ reasoningContent: { reasoningText: { text }, ...(replay && { replay }) } }];
}
