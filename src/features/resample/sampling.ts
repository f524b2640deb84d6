import type { Controller } from '../../conversation/controller';
import { needsAnotherModel } from '../../conversation/model-options';
import type { Reply } from '../../core/log/events';
import { readReply } from '../../core/loop/replies';
import type { ModelFailure } from '../../core/ports/model';
import type { Arm, Plan } from './plan';

export interface Tally {
  replies: Reply[];
  /** Calls that brought no reply. They are not choices, and are in no share. */
  failures: ModelFailure[];
}

/** By the identity of an arm, so that the replies to the recorded request outlast an edit to the file. */
export type Tallies = Map<string, Tally>;

export interface SamplingOptions {
  times: number;
  signal: AbortSignal;
  onProgress(done: number, total: number): void;
}

const concurrentCalls = 4;

export function tallyOf(tallies: Tallies, { identity }: Arm): Tally {
  const tally = tallies.get(identity) ?? { replies: [], failures: [] };
  tallies.set(identity, tally);
  return tally;
}

export function callsNeeded({ arms }: Plan, tallies: Tallies, times: number): number[] {
  return arms.map((arm) => Math.max(times - tallyOf(tallies, arm).replies.length, 0));
}

/** Asks until each arm has been asked `times` times. It has no tools to run and no log to write to. */
export async function sample(
  plan: Plan,
  tallies: Tallies,
  controller: Pick<Controller, 'askModel'>,
  { times, signal, onProgress }: SamplingOptions,
): Promise<void> {
  const needed = callsNeeded(plan, tallies, times);
  const isLocal = ({ request }: Arm): boolean => request.model.provider === 'local';
  // The arms take turns, so that a run that is stopped early is still even. A local model would load anew each time.
  let queue = plan.arms
    .flatMap((arm, at) =>
      Array.from({ length: needed[at] ?? 0 }, (_, round) => ({ arm, order: isLocal(arm) ? at : round })),
    )
    .sort((a, b) => a.order - b.order)
    .map(({ arm }) => arm);
  for (const arm of plan.arms) tallyOf(tallies, arm).failures = [];
  let [done, total] = [0, queue.length];
  onProgress(done, total);

  const work = async (takes: (arm: Arm) => boolean): Promise<void> => {
    for (let arm = queue.find(takes); arm && !signal.aborted; arm = queue.find(takes)) {
      queue.splice(queue.indexOf(arm), 1);
      const outcome = await controller.askModel(arm.request, { signal });
      if ('cancelled' in outcome) return;
      if ('reply' in outcome) {
        const { reply, ms } = outcome;
        tallyOf(tallies, arm).replies.push({
          ...readReply(reply, plan.state, arm.request.toolChoice, ms),
          baseUrl: reply.baseUrl,
        });
      } else {
        tallyOf(tallies, arm).failures.push(outcome.failure);
        // A model that cannot be used would fail the same way every time.
        const rest = queue.filter((waiting) => waiting !== arm || !needsAnotherModel(outcome.failure.kind));
        total -= queue.length - rest.length;
        queue = rest;
      }
      onProgress(++done, total);
    }
  };
  await Promise.all([work(isLocal), ...Array.from({ length: concurrentCalls }, () => work((arm) => !isLocal(arm)))]);
}
