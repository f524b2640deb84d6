import { rm } from 'node:fs/promises';
import { relative } from 'node:path';
import { UserError } from '../../../base/errors';
import { programAgentFile } from '../../program-agent';
import type { Flags } from '../options';
import { jsonFlag, modelOptions, program, withAgent } from '../program';
import { report } from '../terminal';
import { runOnce } from '../turn';

export function addLaunchCommand(): void {
  const command = program
    .command('launch')
    .description('run your own program, unchanged, and record its steps')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the command that starts it, as in: python main.py')
    .option('--name <name>', "the agent file's name (default: the script's)")
    .option('--database <file>', 'its SQLite file (default: found as it opens one under this folder)')
    .option(...jsonFlag);
  modelOptions(command).action(async (words: string[], flags: Flags & { name?: string; database?: string }) => {
    const { agentFile, isNew } = await programAgentFile(process.cwd(), { ...flags, command: words });
    const path = relative('.', agentFile);
    if (isNew) report(`Wrote ${path}. The other commands take that file.`, 'plain');
    try {
      await withAgent(path, (agent) => runOnce(agent, { kind: 'launch', command: words }, flags));
    } catch (error) {
      // A mistyped command would otherwise stay in the file, for every later run.
      if (isNew && error instanceof UserError) {
        await rm(agentFile, { force: true });
        report(`Removed ${path} again.`, 'plain');
      }
      throw error;
    }
  });
}
