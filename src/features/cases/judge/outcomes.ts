import { t } from '../../../base/l10n';
import { summarize } from '../../../base/text';
import { type Outcome, succeeded } from '../../../core/log/calls';
import type { ToolStep } from '../../../core/log/turns';
import { type ExpectedCall, type Stage, stages } from '../case';
import { hasArguments } from './arguments';

const outcomeStages: Record<Outcome, Stage> = {
  unknown_tool: 'selection',
  invalid_input: 'arguments',
  disabled: 'authorization',
  unauthenticated: 'authorization',
  unauthorized: 'authorization',
  denied: 'authorization',
  failed: 'execution',
  timeout: 'execution',
  cancelled: 'execution',
  invalid_output: 'execution',
  empty: 'execution',
  ok: 'execution',
};

/** A call that the turn never reached counts as cancelled. */
export function outcomeOf({ record }: ToolStep): Outcome {
  return record?.outcome ?? 'cancelled';
}

/** Whether the call's reply was cut at the token limit, so that the call is incomplete and no tool ran. */
export function isCut({ event, record }: ToolStep): boolean {
  return !record && event.type === 'reply' && event.stopReason === 'max_tokens';
}

export function outcomeStageOf(step: ToolStep): Stage {
  return isCut(step) ? 'arguments' : outcomeStages[outcomeOf(step)];
}

export function earliest(found: Stage[]): Stage | undefined {
  return stages.find((stage) => found.includes(stage));
}

/** The earliest stage at which a call is not the expected one. */
export function mismatchStage(step: ToolStep, wanted: ExpectedCall): Stage | undefined {
  const { tool, outcome } = wanted;
  if (step.call.name !== tool) return 'selection';
  const actual = outcomeOf(step);
  const isExpected = outcome ? actual === outcome : succeeded(actual);
  return earliest([
    ...(hasArguments(step.call, wanted) ? [] : ['arguments' as const]),
    ...(isExpected ? [] : [outcomeStageOf(step), outcomeStages[outcome ?? 'ok']]),
  ]);
}

export function outcomeMessage(step: ToolStep): string {
  if (isCut(step))
    return t`The reply with the call to ${step.call.name} was cut at the token limit, so no tool ran. Raise model.maxTokens.`;
  const said = summarize(step.record?.text ?? t`The turn ended before it was run.`, 300);
  return t`The call to ${step.call.name} ended as ${outcomeOf(step)}: ${said}`;
}
