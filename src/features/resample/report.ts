import { counted, t } from '../../base/l10n';
import { modelLabel } from '../../core/model-names';
import { reportedSpending, type Spending, spendingOf } from '../../views/spending';
import { reportedChange } from '../compare/setup-changes';
import { type ChoiceGroup, differClearly, groupChoices, shareOf } from './choices';
import type { ResamplePlan, ResampleSide } from './plan';
import { sentAnotherHistory } from './program-request';
import { type Samples, type SamplesByRequest, samplesOf } from './sampling';

export interface ResampleResult {
  sides: (ResampleSide & Samples & { spending: Spending; errors: { message: string; count: number }[] })[];
  choices: ChoiceGroup[];
  /** Undefined unless both sides have replies. */
  shift?: 'clear' | 'unclear' | 'none';
  cautions: string[];
}

const smallSample = 30;

export function resampleResult(plan: ResamplePlan, samplesByRequest: SamplesByRequest): ResampleResult {
  const sides = plan.sides.map((side) => {
    const { replies, failures } = samplesOf(samplesByRequest, side);
    const { id, parent, branch, at } = plan.step;
    const spending = spendingOf(
      replies.map((reply) => ({ event: { ...reply, id, parent, branch, at }, model: side.request.model })),
    );
    const errors = [...new Set(failures.map(({ message }) => message))].map((message) => ({
      message,
      count: failures.filter((failure) => failure.message === message).length,
    }));
    return { ...side, replies, failures, spending, errors };
  });
  const samples = sides.map(({ replies }) => replies);
  const answered = samples.filter((replies) => replies.length > 0).length;
  const choices = answered > 0 ? groupChoices(samples, plan.step.type === 'reply' ? plan.step : undefined) : [];
  return { sides, choices, shift: answered === 2 ? shiftIn(choices) : undefined, cautions: cautionsFor(plan, sides) };
}

/** Answers are seldom worded alike twice, so only the choice to answer counts. */
function shiftIn(choices: ChoiceGroup[]): ResampleResult['shift'] {
  const rows = choices.flatMap((group) => [group, ...(group.kind === 'call' ? group.variants : [])]);
  if (rows.some(({ shares }) => differClearly(shares))) return 'clear';
  return rows.some(({ shares }) => new Set(shares.map(({ count, of }) => count / of)).size > 1) ? 'unclear' : 'none';
}

function cautionsFor({ replaced, step, isProgram }: ResamplePlan, sides: ResampleResult['sides']): string[] {
  const real = sides.filter(({ request }) => request.model.provider !== 'script');
  const fewest = Math.min(...real.map(({ replies }) => replies.length || smallSample));
  const unseen = Math.round(shareOf(0, fewest).interval[1] * 100);
  const author = step.type === 'reply' ? step.author : undefined;
  return [
    real.length < sides.length &&
      t`A scripted model reads no prompt and no description, and gives the same reply each time. Choose a real model to judge an edit.`,
    real.some(({ request }) => request.model.temperature === 0) &&
      t`At temperature 0 a model nearly always repeats itself. Agreement then shows its favourite choice, not how close the others came.`,
    fewest < smallSample &&
      t`This is a small sample: a choice that is missing from ${counted(fewest, 'reply', 'replies')} could still come up ${unseen}% of the time.`,
    replaced !== undefined &&
      !author &&
      t`This step was recorded with ${replaced}. The model that you chose is asked in its place.`,
    isProgram &&
      sides.some(({ request }) => sentAnotherHistory(step, request)) &&
      t`The program shortened or rewrote its history for this call. Here the model gets all that the branch holds, so it may choose otherwise.`,
    author === 'user' && t`The reply in the conversation was written by you, not by a model.`,
    author === 'import' &&
      t`This step was imported, so the recorded prompt, model and tools are those of the agent file at the import.`,
  ].filter((caution) => caution !== false);
}

/** The JSON that `resample` prints. Programs depend on it: keys may be added, and none may change. */
export function resampleReport(
  plan: ResamplePlan,
  { sides, choices, shift, cautions }: ResampleResult,
  cancelled: boolean,
): object {
  const [recorded, today = null] = sides.map(({ request: { model }, replies, failures, errors, spending }, at) => ({
    model: modelLabel(model),
    scripted: model.provider === 'script',
    replies: replies.length,
    failed: failures.length,
    errors,
    choices: choices
      .filter(({ shares }) => shares[at]?.count)
      .map(({ kind, tools, shares, variants }) => ({
        kind,
        tools,
        count: shares[at]?.count ?? 0,
        interval: shares[at]?.interval,
        variants: variants
          .map(({ detail, shares: own }) => ({ detail, count: own[at]?.count ?? 0 }))
          .filter(({ count }) => count > 0)
          .sort((a, b) => b.count - a.count),
      }))
      .sort((a, b) => b.count - a.count),
    ...reportedSpending(spending),
  }));
  const agentFile = plan.changes.map(reportedChange);
  return { step: plan.step.id, recorded, today, agentFile, shift: shift ?? null, cancelled, cautions };
}
