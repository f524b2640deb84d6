import { rm } from 'node:fs/promises';
import { relative } from 'node:path';
import { UserError } from '../../../base/errors';
import { splitPassword, withoutLogin } from '../../../base/server-url';
import { type GivenDatabase, givenDatabase } from '../../database-argument';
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
    .option(
      '--database <file|url>',
      'its SQLite file or PostgreSQL URL (default: the SQLite file that it opens under this folder)',
    )
    .option(...jsonFlag);
  modelOptions(command).action(async (given: string[], flags: Flags & { name?: string; database?: string }) => {
    const database = flags.database === undefined ? undefined : await givenDatabase(process.cwd(), flags.database);
    const words = given.map((word) => withoutPasswordOf(database, word));
    const { agentFile, isNew, hasUrl } = await programAgentFile(process.cwd(), {
      name: flags.name,
      database,
      command: words,
    });
    const path = relative('.', agentFile);
    if (isNew) report(`Wrote ${path}. The other commands take that file.`, 'plain');
    if (hasUrl && database?.password) lendPassword(path, database.password);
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

/** The command is stored. An argument that names the database gives way to the clone's URL, and so needs no password. */
function withoutPasswordOf(database: GivenDatabase | undefined, word: string): string {
  return word.replace(/postgres(ql)?(\+\w+)?:\/\/\S+/g, (url) =>
    database?.names.includes(withoutLogin(url)) ? splitPassword(url).url : url,
  );
}

/** For this run alone. The program does not inherit it. */
function lendPassword(agentFile: string, password: string): void {
  process.env.PGPASSWORD = password;
  report(
    `${agentFile} has the URL without its password. For later runs, set PGPASSWORD or use ~/.pgpass, or put the whole URL in a variable and name that under database.urlEnv.`,
    'plain',
  );
}
