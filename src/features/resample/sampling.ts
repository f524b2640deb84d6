import pLimit from 'p-limit';
import type { Controller } from '../../conversation/controller';
import { needsAnotherModel } from '../../conversation/models/model-options';
import type { Reply } from '../../core/log/events';
import { readReply } from '../../core/loop/replies';
import type { ModelFailure } from '../../core/ports/model';
import type { ResamplePlan, ResampleSide } from './plan';

export interface Samples {
  replies: Reply[];
  /** Calls that brought no reply. They are not choices, and are in no share. */
  failures: ModelFailure[];
}

/** By the identity of a request, so that the replies to the recorded request outlast an edit to the file. */
export type SamplesByRequest = Map<string, Samples>;

interface SamplingOptions {
  times: number;
  signal: AbortSignal;
  onProgress(done: number, total: number): void;
}

const concurrentCalls = 4;

export function samplesOf(samplesByRequest: SamplesByRequest, { identity }: ResampleSide): Samples {
  const samples = samplesByRequest.get(identity) ?? { replies: [], failures: [] };
  samplesByRequest.set(identity, samples);
  return samples;
}

/** Asks until each request has `times` replies, or has been tried for them. It runs no tool and writes no log. */
export async function sample(
  plan: ResamplePlan,
  samplesByRequest: SamplesByRequest,
  controller: Pick<Controller, 'askModel'>,
  { times, signal, onProgress }: SamplingOptions,
): Promise<void> {
  const jobs = plan.sides.map((side) => {
    const samples = samplesOf(samplesByRequest, side);
    samples.failures = [];
    return { request: side.request, samples, unsent: Math.max(times - samples.replies.length, 0) };
  });
  let [done, total] = [0, jobs.reduce((sum, { unsent }) => sum + unsent, 0)];
  onProgress(done, total);

  const askOnce = async (job: (typeof jobs)[number]): Promise<void> => {
    if (signal.aborted || job.unsent === 0) return;
    job.unsent -= 1;
    const outcome = await controller.askModel(job.request, { signal });
    if ('cancelled' in outcome) return;
    if ('reply' in outcome) {
      const { reply, ms } = outcome;
      job.samples.replies.push({ ...readReply(reply, plan.state, job.request.toolChoice, ms), baseUrl: reply.baseUrl });
    } else {
      job.samples.failures.push(outcome.failure);
      // A model that cannot be used would fail the same way every time.
      if (needsAnotherModel(outcome.failure.kind)) [total, job.unsent] = [total - job.unsent, 0];
    }
    onProgress(++done, total);
  };

  const local = jobs.filter(({ request }) => request.model.provider === 'local');
  const hosted = jobs.filter((job) => !local.includes(job));
  const rounds = Array.from({ length: times });
  await Promise.all([
    // Alternating two local models would load one anew for each call.
    pLimit(1).map(
      local.flatMap((job) => rounds.map(() => job)),
      askOnce,
    ),
    // Hosted requests alternate, so that a run that is stopped early has about as many replies to each.
    pLimit(concurrentCalls).map(
      rounds.flatMap(() => hosted),
      askOnce,
    ),
  ]);
}
