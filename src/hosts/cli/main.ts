#!/usr/bin/env node
import { CommanderError, Option } from 'commander';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { apply } from './commands/apply';
import { call } from './commands/call';
import { chat } from './commands/chat';
import { check } from './commands/check';
import { addDiffCommand } from './commands/diff';
import { addExportCommand } from './commands/export';
import { addImportCommand } from './commands/import';
import { init } from './commands/init';
import { addLaunchCommand } from './commands/launch';
import { addListCommand } from './commands/list';
import { addMcpCommand } from './commands/mcp';
import { addPruneCommand } from './commands/prune';
import { rerun } from './commands/rerun';
import { addResampleCommand } from './commands/resample';
import { run } from './commands/run';
import { show } from './commands/show';
import { addTestCommand } from './commands/test';
import { agentCommand, asTyped, host, jsonFlag, modelCommand, program, toolCommand, withAgent } from './program';
import { freshFlag } from './starting-data';
import { printJson, report } from './terminal';

program
  .command('init')
  .description('create an example, or an agent for a database')
  .argument('[dir]', 'the folder to create it in', '.')
  .option('--example <name>', 'gym (the default), contracts or shop')
  .addOption(
    new Option('--database <file|url>', 'a SQLite file or PostgreSQL URL to write an agent file for').conflicts(
      'example',
    ),
  )
  .option(...jsonFlag)
  .action(async (folder, flags) => {
    process.exitCode = await init(host, folder, flags);
  });

agentCommand('check', 'check an agent file, its schemas and its SQL')
  .option(...jsonFlag)
  .action((path, flags) => withAgent(path, (agent) => check(agent, flags, asTyped(path)), { listsProblems: true }));

modelCommand('run', 'ask one question')
  .argument('[question]', 'the question, or - to read it from standard input')
  .showHelpAfterError('A question goes in quotes, after the agent file. Add --help to see how it is used.')
  .option('--continue <branch>', 'go on with a branch; with no question, with its unfinished turn')
  .addOption(new Option(...freshFlag).conflicts('continue'))
  .option('--apply', "after a full answer, write the branch's row changes to the database")
  .option(...jsonFlag)
  .action((path, question, flags) => withAgent(path, (agent) => run(agent, question, flags)));

addLaunchCommand();

modelCommand('chat', 'chat in the terminal')
  .option('--continue <branch>', 'go on with a branch')
  .addOption(new Option(...freshFlag).conflicts('continue'))
  .action((path, flags) => withAgent(path, (agent) => chat(agent, flags)));

toolCommand('call', 'call one tool, with no model')
  .argument('<tool>', "the tool's name")
  .argument('[json]', 'its arguments', '{}')
  .option(...freshFlag)
  .option(...jsonFlag)
  .action((path, tool, json, flags) => withAgent(path, (agent) => call(agent, tool, json, flags)));

modelCommand('rerun', 'take a step or a question again, on a new branch')
  .argument('<step>', 'an id that "spotter show" prints')
  .option('--question <text>', 'new words for a question')
  .option('--input <json>', 'new arguments for a tool call')
  .option(...jsonFlag)
  .action((path, step, flags) => withAgent(path, (agent) => rerun(agent, step, flags)));

agentCommand('show', "print a branch, or list the agent's branches")
  .argument('[branch]', 'the branch')
  .option(...jsonFlag)
  .action((path, branch, flags) => withAgent(path, (agent) => show(agent, branch, flags)));

toolCommand('apply', "write a branch's row changes to the database")
  .argument('<branch>', 'the branch')
  .option('--dry-run', 'show them, and write nothing')
  .option('--full', 'show every row, and every value whole')
  .option('--keep-both', 'write them although another branch of the conversation has been applied')
  .option('--rows-only', "write the rows of steps that cannot be checked, if the database's own rules allow them")
  .addOption(
    new Option(
      '--redo',
      "run the branch's approved calls on today's data as a new branch, and write nothing",
    ).conflicts(['dryRun', 'keepBoth', 'rowsOnly', 'saveAs']),
  )
  .addOption(
    new Option(
      '--save-as <file>',
      'write the branch as a new database file instead, or for a server as a SQL script',
    ).conflicts('dryRun'),
  )
  .option(...jsonFlag)
  .action((path, branch, flags) => withAgent(path, (agent) => apply(agent, branch, flags)));

addDiffCommand();
addTestCommand();
addResampleCommand();
addMcpCommand();
addExportCommand();
addImportCommand();
addListCommand();
addPruneCommand();

function exitStatusOf(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  if (error instanceof UserError) report(error.message, 'error');
  else if (!(error instanceof CommanderError))
    report(`Spotter failed: ${error instanceof Error ? error.stack : error}`, 'error');
  if (process.argv.includes('--json')) printJson({ error: { message: messageOf(error) } });
  return error instanceof UserError || error instanceof CommanderError ? 2 : 1;
}

async function main(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) {
    // A reader such as `head` may leave early.
    stream.on('error', (error) => {
      if (codeOf(error) !== 'EPIPE') throw error;
    });
  }
  // The arguments are passed explicitly, because commander reads them differently under Electron (desktop VS Code).
  await program.parseAsync(process.argv).catch((error: unknown) => {
    process.exitCode = exitStatusOf(error);
  });
  // A credential helper that hangs would keep the process alive.
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
  );
  process.exit();
}

void main();
