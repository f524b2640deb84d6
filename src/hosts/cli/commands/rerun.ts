import { UserError } from '../../../base/errors';
import type { OpenAgent } from '../../../conversation/open-agent';
import { parseArguments } from '../../../core/loop/replies';
import type { Flags } from '../options';
import { runOnce } from '../turn';

export function rerun(
  agent: OpenAgent,
  step: string,
  flags: Flags & { question?: string; input?: string },
): Promise<number> {
  const parsed = flags.input === undefined ? undefined : parseArguments(flags.input);
  if (parsed && 'error' in parsed)
    throw new UserError(`--input is not valid JSON (${parsed.error}). Check its quotes.`);
  return runOnce(agent, { kind: 'rerun', step, question: flags.question, input: parsed?.input }, flags);
}
