#!/usr/bin/env node
import { realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { Command, CommanderError, Option } from 'commander';
import { version } from '../../package.json';
import { type Host, type OpenAgent, openAgent } from '../compose';
import { codeOf, messageOf, UserError } from '../core/errors';
import { BadFile, type Problem } from '../core/problems';
import { apply } from './commands/apply';
import { call } from './commands/call';
import { chat } from './commands/chat';
import { check } from './commands/check';
import { init } from './commands/init';
import { rerun } from './commands/rerun';
import { run } from './commands/run';
import { show } from './commands/show';
import { printJson, report } from './terminal';

const host: Host = { kind: 'cli', root: dirname(realpathSync(__dirname)) };
const program = new Command('spotter')
  .description('A debugger for tool-calling agents.')
  .version(version)
  .exitOverride()
  .showHelpAfterError('Add --help to see how it is used.');

const jsonFlag = ['--json', 'print one JSON value on standard output'] as const;

/** Problems name the agent file as it was typed. */
function asTyped(path: string): (problem: Problem) => Problem {
  return (problem) => (problem.file === resolve(path) ? { ...problem, file: path } : problem);
}

async function withAgent(path: string, action: (agent: OpenAgent) => Promise<number>): Promise<void> {
  const agent = openAgent(path, host);
  try {
    process.exitCode = await action(agent);
  } catch (error) {
    throw error instanceof BadFile ? new BadFile(error.problems.map(asTyped(path))) : error;
  } finally {
    await agent.dispose();
  }
}

function agentCommand(name: string, description: string): Command {
  return program.command(name).description(description).argument('<agent>', 'the agent file');
}

function toolCommand(name: string, description: string): Command {
  return agentCommand(name, description)
    .option('--approve', 'approve each call that would ask')
    .option('--set <name=value>', 'set a context value (repeatable)', (value, earlier: string[] = []) => [
      ...earlier,
      value,
    ]);
}

function modelCommand(name: string, description: string): Command {
  return toolCommand(name, description)
    .option('--model <provider[:id]>', "use this model in place of the file's")
    .option('--download', 'download a missing local model without asking');
}

program
  .command('init')
  .description('create an example, or an agent for a database')
  .argument('[dir]', 'the folder to create it in', '.')
  .option('--example <name>', 'gym (the default) or contracts')
  .addOption(new Option('--database <file>', 'a SQLite file to write an agent file for').conflicts('example'))
  .option(...jsonFlag)
  .action(async (folder, flags) => {
    process.exitCode = await init(host, folder, flags);
  });

agentCommand('check', 'check an agent file, its schemas and its SQL')
  .option(...jsonFlag)
  .action((path, flags) => withAgent(path, (agent) => check(agent, flags, asTyped(path))));

modelCommand('run', 'ask one question')
  .argument('[question]', 'the question, or - to read it from standard input')
  .option('--continue <branch>', 'go on with a branch; with no question, with its unfinished turn')
  .option('--apply', "after a full answer, write the branch's row changes to the database file")
  .option(...jsonFlag)
  .action((path, question, flags) => withAgent(path, (agent) => run(agent, question, flags)));

modelCommand('chat', 'chat in the terminal')
  .option('--continue <branch>', 'go on with a branch')
  .action((path, flags) => withAgent(path, (agent) => chat(agent, flags)));

toolCommand('call', 'call one tool, with no model')
  .argument('<tool>', "the tool's name")
  .argument('[json]', 'its arguments', '{}')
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

agentCommand('apply', "write a branch's row changes to the database file")
  .argument('<branch>', 'the branch')
  .option('--dry-run', 'show them, and write nothing')
  .addOption(new Option('--save-as <file>', 'write the branch as a new database file instead').conflicts('dryRun'))
  .option(...jsonFlag)
  .action((path, branch, flags) => withAgent(path, (agent) => apply(agent, branch, flags)));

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
  await program.parseAsync().catch((error: unknown) => {
    process.exitCode = exitStatusOf(error);
  });
  // A credential helper that hangs would keep the process alive.
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
  );
  process.exit();
}

void main();
