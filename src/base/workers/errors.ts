import type { Ending } from '../processes/user-process';
import type { StopReason } from './protocol';

/** A request reached its time limit, or was cancelled. */
export class Interrupted extends Error {
  constructor(readonly reason: StopReason) {
    super(reason === 'timeout' ? 'The work took too long and was stopped.' : 'The work was stopped.');
  }
}

/** The peer could not start, or ended before it replied. */
export class PeerLost extends Error {
  constructor(readonly ending: Ending) {
    super(ending.how, { cause: ending.error });
  }
}

export class MessageTooLarge extends Error {
  constructor(readonly maxCharacters: number) {
    super(`A message had more than ${maxCharacters} characters.`);
  }
}
