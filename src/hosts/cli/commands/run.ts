import { UserError } from '../../../base/errors';
import type { OpenAgent } from '../../../conversation/open-agent';
import { maxQuestionLength, questionTooLong } from '../../../conversation/question';
import type { Flags } from '../options';
import { readStandardInput } from '../standard-input';
import { runOnce } from '../turn';

export async function run(
  agent: OpenAgent,
  question: string | undefined,
  flags: Flags & { continue?: string },
): Promise<number> {
  const branch = flags.continue;
  if (question === undefined && branch !== undefined) return runOnce(agent, { kind: 'resume', branch }, flags);
  if (question === undefined && (await agent.controller.agent()).program)
    return runOnce(agent, { kind: 'launch' }, flags);
  // A character takes at most four bytes.
  const text = question === '-' ? (await readStandardInput(maxQuestionLength * 4))?.trim() : (question ?? '');
  if (text === undefined || text.length > maxQuestionLength) throw questionTooLong();
  if (!text.trim())
    throw new UserError('There is no question. Give it after the agent file, or give "-" to pipe it in.');
  return runOnce(agent, { kind: 'ask', branch, text }, flags);
}
