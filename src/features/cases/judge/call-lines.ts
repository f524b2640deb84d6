import { isObject, type Json } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { ToolStep } from '../../../core/log/turns';
import type { ExpectedCall } from '../case';
import { mismatchStage, outcomeOf } from './outcomes';

/** A line for each argument, so that a narrow diff still shows the one that differs. */
function lineOf(tool: string, input: Json | undefined, outcome: string): string {
  const given = isObject(input)
    ? Object.entries(input).map(([key, value]) => `${key}: ${JSON.stringify(value)}`)
    : [JSON.stringify(input) ?? []].flat();
  return [tool, ...given, `→ ${outcome}`].join('\n  ');
}

export function expectedLine({ tool, input, outcome }: ExpectedCall): string {
  return lineOf(tool, input, outcome ?? 'ok | empty');
}

/** A call that meets an expectation is written as that expectation, so that a diff marks only the other calls. */
export function callLines(calls: ToolStep[], expected: ExpectedCall[] = []): string {
  const lines = calls.map((step) => {
    const met = expected.find((wanted) => !mismatchStage(step, wanted));
    return met ? expectedLine(met) : lineOf(step.call.name, step.call.broken?.json ?? step.call.input, outcomeOf(step));
  });
  return lines.join('\n') || t`(no call)`;
}
