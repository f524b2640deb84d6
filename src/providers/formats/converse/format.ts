import type { ConverseResponse, ConverseStreamOutput } from '@aws-sdk/client-bedrock-runtime';
import { type JsonObject, objectIn } from '../../../base/json';
import { eventsOf, ReplyBuilder } from '../../bedrock/reply';
import { objectsIn } from '../shared/fields';
import { jsonBytes, jsonFiller } from '../shared/reply-parts';
import { DecodingReader } from '../shared/reply-reader';
import type { WireFormat } from '../wire-format';
import { Frames, frame } from './frames';
import { callPath, isStreamed, readRequest, swapResults, uncited } from './request';
import { writeReply } from './write';

/** The provider's decoder takes events from the SDK, which has turned their base64 into bytes. */
class WireReplyBuilder extends ReplyBuilder {
  override add(event: ConverseStreamOutput): void {
    const { reasoningContent, image } = event.contentBlockDelta?.delta ?? {};
    const decoded = (base64: unknown) => Buffer.from(String(base64), 'base64');
    if (reasoningContent?.redactedContent) reasoningContent.redactedContent = decoded(reasoningContent.redactedContent);
    if (image?.source?.bytes) image.source.bytes = decoded(image.source.bytes);
    super.add(event);
  }
}

/** Bedrock's Converse and ConverseStream. */
export const converse: WireFormat = {
  matches: ({ url }) => callPath.test(url.pathname),
  readRequest,
  bodyToSend: swapResults,
  readReply: (call, onDelta) =>
    new DecodingReader({
      isStreamed: isStreamed(call),
      framing: new Frames(),
      builder: new WireReplyBuilder(onDelta),
      eventsOf: wholeEvents,
    }),
  contentType: (call) => (isStreamed(call) ? 'application/vnd.amazon.eventstream' : 'application/json'),
  writeReply,
  // The SDKs skip an event whose type they do not know.
  filler: (call) => (isStreamed(call) ? frame('event', 'keepAlive', {}) : Buffer.from(jsonFiller)),
  writeError: (message) => jsonBytes({ __type: 'ValidationException', message }),
  writeLateError: (call, message) =>
    isStreamed(call) ? frame('exception', 'validationException', { message }) : undefined,
};

function wholeEvents(whole: JsonObject): Iterable<ConverseStreamOutput> {
  const content = objectsIn(objectIn(objectIn(whole.output).message).content).map(uncited);
  return eventsOf({ ...whole, output: { message: { content } } } as unknown as ConverseResponse);
}
