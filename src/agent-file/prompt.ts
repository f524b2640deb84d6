import { UserError } from '../base/errors';
import { readTextFile } from '../base/files/text-file';
import { t } from '../base/l10n';
import type { Flaw } from '../base/problems';
import type { AgentEntry } from './definition';
import { maxFileBytes, resolveBeside } from './names';

/** The system prompt, from the agent file or from the file that it names. */
export async function promptOf(
  file: string,
  { system, systemFile }: AgentEntry,
): Promise<{ system?: string; flaws: Flaw[] }> {
  const refused = (message: string): { flaws: Flaw[] } => ({ flaws: [{ path: ['systemFile'], message }] });
  if (systemFile === undefined) return { system, flaws: [] };
  if (system !== undefined) return refused(t`systemFile takes the place of system. Remove one of the two.`);
  try {
    const text = await readTextFile(resolveBeside(file, systemFile), 'prompt file', maxFileBytes);
    return text.trim()
      ? { system: text, flaws: [] }
      : refused(t`${systemFile} is empty. Write the prompt in it, or remove systemFile.`);
  } catch (error) {
    if (error instanceof UserError) return refused(error.message);
    throw error;
  }
}
