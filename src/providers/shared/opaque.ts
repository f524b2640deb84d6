import type { RawReply } from '../../core/ports/model';

/** The decoders keep every block for the relay. Our own loop takes only those that it can send back. */
export function withoutOpaque(reply: RawReply | undefined): RawReply | undefined {
  return reply && { ...reply, blocks: reply.blocks.filter((block) => !('opaque' in block)) };
}
