import { buffer } from 'node:stream/consumers';
import type { OpenAgent } from '../../compose';
import { UserError } from '../../core/errors';
import { decodeText } from '../../files/text-file';
import type { Flags } from '../options';
import { runOnce } from '../turn';

export async function run(
  agent: OpenAgent,
  question: string | undefined,
  flags: Flags & { continue?: string },
): Promise<number> {
  const branch = flags.continue;
  if (question === undefined && branch !== undefined) return runOnce(agent, { kind: 'resume', branch }, flags);
  const text = question === '-' ? decodeText(await buffer(process.stdin)).trim() : question;
  if (!text?.trim())
    throw new UserError('There is no question. Give it after the agent file, or give "-" to pipe it in.');
  return runOnce(agent, { kind: 'ask', branch, text }, flags);
}
