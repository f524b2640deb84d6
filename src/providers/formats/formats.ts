import { chat } from './chat/format';
import { converse } from './converse/format';
import { createMessages } from './messages/format';
import { createResponses } from './responses/format';
import type { WireFormat } from './wire-format';

/** The formats for one run of one program. */
export function createFormats(): WireFormat[] {
  return [converse, chat, createResponses(), createMessages()];
}
