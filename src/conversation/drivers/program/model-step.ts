import { randomBytes } from 'node:crypto';
import type { Ending } from '../../../core/log/endings';
import type { Reply } from '../../../core/log/events';
import type { Message } from '../../../core/log/messages';
import { sizeOf } from '../../../core/log/request-size';
import type { Setup } from '../../../core/log/setup';
import { type AskOptions, askModel, type ModelPorts } from '../../../core/loop/ask-model';
import type { Answer } from '../../../core/loop/gate';
import { replyOf, writtenBlocks } from '../../../core/loop/replies';
import type { ModelFailure, RawReply } from '../../../core/ports/model';
import type { ModelCall, PassOptions } from '../../../core/ports/program';
import { writtenIn } from './call-arguments';
import { requestFor } from './replies';

/** `isService` marks what came from the program's own service, which the relay still has for it. */
export type Outcome = ({ reply: Reply } | { ending: Ending }) & { isService: boolean };

const hungUp: Ending = { type: 'ending', status: 'cancelled', partial: '' };

export async function passOn(call: ModelCall, options: PassOptions): Promise<Outcome> {
  const began = performance.now();
  const outcome = await call.passOn(options);
  if ('reply' in outcome) return { reply: eventOf(outcome.reply, performance.now() - began, call), isService: true };
  if ('refusal' in outcome)
    return { ending: { type: 'ending', status: 'failed', message: outcome.refusal }, isService: false };
  return { ending: 'failure' in outcome ? endingOf(outcome.failure) : hungUp, isService: true };
}

/** Asks one of Spotter's providers in the service's place. */
export async function askInstead(
  call: ModelCall,
  setup: Setup,
  logged: Message[],
  ports: ModelPorts,
  options: AskOptions,
): Promise<Outcome> {
  call.keepWaiting();
  // A script counts replies from the last question, and only the log tells a question from a program's other words.
  const messages = setup.model.provider === 'script' ? logged : call.request.messages;
  const answer = await askModel(requestFor(setup, { ...call.request, messages }), ports, options);
  if ('cancelled' in answer) return { ending: hungUp, isService: true };
  if ('failure' in answer) return { ending: endingOf(answer.failure), isService: false };
  return { reply: eventOf(answer.reply, answer.ms, call), isService: false };
}

export function played(answer: Extract<Answer, { action: 'playModel' }>): Outcome {
  const raw = writtenBlocks(answer);
  return { reply: { ...replyOf(raw, 0, idOrNew), ...writtenIn(raw), author: 'user' }, isService: false };
}

function eventOf(raw: RawReply, ms: number, { request }: ModelCall): Reply {
  const { window, baseUrl } = raw;
  return { ...replyOf(raw, Math.round(ms), idOrNew), ...writtenIn(raw), sent: sizeOf(request), window, baseUrl };
}

function idOrNew(id: string): string {
  return id || `tooluse_${randomBytes(8).toString('hex')}`;
}

/** The fold leaves a turn that overflowed out of later requests, which is not Spotter's to do for a program. */
function endingOf({ kind, message }: ModelFailure): Ending {
  return {
    type: 'ending',
    status: 'failed',
    message,
    failure: kind === 'context_overflow' ? undefined : kind,
    partial: '',
  };
}
