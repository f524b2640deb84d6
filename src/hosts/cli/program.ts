import { realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { Command } from 'commander';
import { version } from '../../../package.json';
import { BadFile, formatProblem, type Problem } from '../../base/problems';
import { type Host, openAgent } from '../../compose';
import type { OpenAgent } from '../../conversation/open-agent';
import { agentFilesHint, databaseHint } from './mistaken-path';
import { report, reportActivity } from './terminal';

export const host: Host = { kind: 'cli', root: dirname(realpathSync(__dirname)) };
export const program = new Command('spotter')
  .description('A debugger for tool-calling agents.')
  .version(version)
  .exitOverride()
  // A mistyped option is quoted with its value, which can be a URL with a password.
  .configureOutput({ outputError: (text, write) => write(text.replace(/(:\/\/|password=).*/, "$1…'")) })
  .showHelpAfterError('Add --help to see how it is used.');

export const jsonFlag = ['--json', 'print one JSON value on standard output'] as const;

/** Makes problems name the agent file as it was typed, with a hint if the path looks mistaken. */
export function asTyped(path: string): (problem: Problem) => Problem {
  return (problem) => {
    if (problem.file !== resolve(path)) return problem;
    const message = databaseHint(path) ?? [problem.message, agentFilesHint(path)].filter(Boolean).join(' ');
    return { ...problem, file: path, message };
  };
}

/** Says once which tools are left out, and why. */
function leftOutReporter(path: string): (problems: Problem[]) => void {
  const told = new Set<string>();
  return (problems) => {
    for (const problem of problems.filter(({ code }) => code === 'leftOut')) {
      const line = formatProblem({ ...problem, file: path });
      if (!told.has(line)) report(line, problem.severity);
      told.add(line);
    }
  };
}

export async function withAgent(
  path: string,
  action: (agent: OpenAgent) => Promise<number>,
  { listsProblems = false } = {},
): Promise<void> {
  const agent = openAgent(path, { ...host, onProblems: listsProblems ? undefined : leftOutReporter(path) });
  agent.controller.onChange((change) => change.kind === 'copy' && change.activity && reportActivity(change.activity));
  try {
    process.exitCode = await action(agent);
  } catch (error) {
    throw error instanceof BadFile ? new BadFile(error.problems.map(asTyped(path))) : error;
  } finally {
    await agent.dispose();
  }
}

export function agentCommand(name: string, description: string): Command {
  return program.command(name).description(description).argument('<agent>', 'the agent file');
}

export function toolCommand(name: string, description: string): Command {
  return agentCommand(name, description)
    .option('--approve', 'approve each call that would ask')
    .option('--set <name=value>', 'set a context value (repeatable)', (value, earlier: string[] = []) => [
      ...earlier,
      value,
    ]);
}

export function modelCommand(name: string, description: string): Command {
  return modelOptions(toolCommand(name, description));
}

export function modelOptions(command: Command): Command {
  return command
    .option('--model <provider[:id]>', "use this model in place of the file's")
    .option('--download', 'download a missing local model without asking');
}
