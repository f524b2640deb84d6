import { messageOf } from '../../../../base/errors';
import { parseJson } from '../../../../base/json';
import type { Call, CallRecord, Check } from '../../../../core/log/calls';
import { resultText, type ToolResult } from '../../../../core/log/messages';
import { canRewind, findTool, type Setup } from '../../../../core/log/setup';
import type { Tools } from '../../../../core/ports/tools';
import { argumentsToGive } from '../call-arguments';

/** A call's record, from the result that the program sent to its model. Without one, the tool may still have run. */
export async function recordOfResult(
  call: Call,
  written: string | undefined,
  result: ToolResult | undefined,
  setup: Setup,
  tools: Pick<Tools, 'inputProblem'>,
): Promise<CallRecord> {
  const tool = findTool(setup, call.name);
  const images = result?.content.filter((block) => 'image' in block) ?? [];
  const record = {
    ...call,
    text: result ? resultText(result) : '',
    ...(images.length > 0 && { images }),
    ...(result ? { status: result.status } : { unseen: true as const }),
    ...(tool && !canRewind(tool) && { notRewound: true as const }),
  };
  if (!tool) return { ...record, outcome: 'unknown_tool', checks: [{ name: 'exists', state: 'failed' }] };

  const exists: Check = { name: 'exists', state: 'passed' };
  const asGiven = { ...call, input: parseJson(argumentsToGive(call, written)) ?? call.input };
  // A schema that ajv cannot use says nothing about the call.
  const input = await tools.inputProblem(tool, asGiven, setup).then(
    (reason): Check => (reason ? { name: 'input', state: 'failed', reason } : { name: 'input', state: 'passed' }),
    (error: unknown): Check => ({ name: 'input', state: 'not_needed', reason: messageOf(error) }),
  );
  if (input.state === 'failed') return { ...record, outcome: 'invalid_input', checks: [exists, input] };
  const hasFailed = result?.status === 'error';
  const ran: Check[] = result ? [{ name: 'ran', state: hasFailed ? 'failed' : 'passed' }] : [];
  return { ...record, outcome: hasFailed ? 'failed' : 'ok', checks: [exists, input, ...ran] };
}
