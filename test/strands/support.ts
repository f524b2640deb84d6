import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { exportAgent } from '../../src/features/export/export';
import { interpreterIn } from '../../src/tools/python/interpreter';
import { createDatabase } from '../postgres/support/databases';
import { programs } from '../postgres/support/server';
import { open, results, useModelServer } from '../support/agent';
import { startBedrockServer } from '../support/bedrock-server';
import { start } from '../support/cli';
import { dist, productRoot, scratchFolder } from '../support/files';

/** Both are made by scripts/test-strands.ts. */
export const python = interpreterIn(resolve('.cache', 'python'));
export const nodeModules = resolve('.cache', 'strands', 'node_modules');

const [major, minor] = process.versions.node.split('.').map(Number);
const node = major > 22 || (major === 22 && minor >= 18) ? process.execPath : resolve('.cache/code-server/bin/node');
if (!existsSync(node)) throw new Error('Strands for TypeScript needs Node.js 22.18 or later. Run the tests with it.');

export const formats = ['strands-python', 'strands-ts'] as const;
export const spotter = (cwd, ...words) => start(process.execPath, [join(dist, 'cli.js'), ...words], { cwd }).result;

/** Exports a project beside its agent file, with its packages in place. */
export async function project(agent, format, branch?: string) {
  const folder = join(dirname(agent.file), format);
  const { notes } = await exportAgent(agent, { format, out: folder, branch }, productRoot);
  const isPython = format === 'strands-python';
  if (!isPython) symlinkSync(nodeModules, join(folder, 'node_modules'), 'junction');
  const [command, ...entry] = isPython
    ? [python, join(folder, 'main.py')]
    : [
        node,
        ...JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
          .scripts.start.split(' ')
          .slice(1),
      ];
  // Python runs from elsewhere, to show that the project finds its own files.
  const cwd = isPython ? dirname(folder) : folder;
  const launch = (words: string[], env = {}, input = '') =>
    start(command, [...entry, ...words], { cwd, env, input }).result;
  /** Runs it against a stand-in for Bedrock of its own. */
  const served = async (replies, begin: (env: object) => ReturnType<typeof launch>) => {
    const server = await startBedrockServer();
    onTestFinished(() => server.close());
    server.reply(...replies);
    const result = await begin(server.env);
    expect(server.refusals).toEqual([]);
    if (replies.length > 0) expect(server.requests.length, result.stderr).toBeGreaterThan(0);
    const requests = server.requests.map(({ input }) => input);
    return Object.assign(result, { requests, results: requests.length > 0 ? resultsIn(requests) : [] });
  };
  return {
    format,
    folder,
    notes,
    launch,
    commandLine: { words: [command, ...entry], cwd },
    run: (replies, words: string[] = [], env = {}) =>
      served(replies, (own) => launch(['Hola', ...words], { ...own, ...env })),
    converse: (replies, words: string[], input: string, env = {}) =>
      served(replies, (own) => launch(words, { ...own, ...env }, input)),
    /** Runs an application, given in both languages, that has imported the function that makes the agent. */
    embed(replies, code: { python: string; ts: string }) {
      const words = isPython
        ? ['-c', `from main import create_agent\n${code.python}`]
        : [...entry.slice(0, -1), application(folder, `import { createAgent } from './main.ts';\n${code.ts}`)];
      return served(replies, (env) => start(command, words, { cwd: folder, env }).result);
    },
  };
}

function application(folder: string, code: string) {
  const file = join(folder, `${randomUUID()}.mjs`);
  // A server that a tool started would keep the process alive.
  writeFileSync(file, `${code}\nprocess.exit();`);
  return file;
}

/** As the README says: a new database, with the project's script loaded by psql. */
export async function loaded({ folder }) {
  const { url } = await createDatabase('SELECT 1');
  execFileSync(join(programs, 'psql'), ['-X', '-v', 'ON_ERROR_STOP=1', '-d', url, '-f', join(folder, 'data.sql')]);
  return { AGENT_DB: url };
}

export function folderWith(files: Record<string, string>) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** The rows of a query, read from the folder's test.db. */
export async function rowsIn(folder: string, sql: string) {
  const code =
    'import json, sqlite3, sys; print(json.dumps(sqlite3.connect("test.db").execute(sys.argv[1]).fetchall()))';
  return (await start(python, ['-c', code, sql], { cwd: folder }).result).json;
}

/** What the model was sent for each call, as "status: text". */
export function resultsIn(requests) {
  return results(requests.at(-1).messages).map(({ status, content }) => `${status}: ${content[0].text}`);
}

/** A project words its errors in its own way, and suggests no names. */
const comparable = (result: string) =>
  result.startsWith('error') ? 'error' : result.replace(/ Did you mean ".*?"\?/, '');

export const withoutErrorTexts = (messages) =>
  JSON.parse(JSON.stringify(messages), (_key, value) =>
    value?.status === 'error' ? { ...value, content: [] } : value,
  );

/**
 * Gives the same replies to Spotter and to each project, and expects the same results, prompt, tools and settings.
 * `errors` has a pattern for each failed call, so that none passes by failing for another reason.
 */
export async function expectSame(
  file,
  replies,
  { approve = true, context = {}, env = {}, envFor = async (_project) => env, only = formats, errors = [] } = {},
) {
  const agent = open(file);
  const server = await useModelServer();
  server.reply(...replies);
  const report = await agent.ask('Hola', undefined, { approvals: approve ? 'grant' : 'refuse', context });
  const requests = server.requests.map(({ input }) => input);
  const words = [
    '--messages',
    ...(approve ? ['--approve'] : []),
    ...Object.entries(context).flatMap((entry) => ['--set', entry.join('=')]),
  ];
  const projects = await Promise.all(only.map((format) => project(agent, format)));
  const runs = await Promise.all(projects.map(async (each) => each.run(replies, words, await envFor(each))));
  const settingsOf = ({
    modelId,
    system,
    inferenceConfig,
    guardrailConfig,
    additionalModelRequestFields,
    toolConfig,
  }) => ({
    modelId,
    system: system ?? [],
    inferenceConfig: inferenceConfig ?? {},
    guardrail: [guardrailConfig?.guardrailIdentifier, guardrailConfig?.guardrailVersion],
    additionalModelRequestFields,
    tools: toolConfig?.tools,
    choice: toolConfig?.toolChoice ?? { auto: {} },
  });
  for (const [at, run] of runs.entries()) {
    expect.soft(run.results.map(comparable), only[at]).toEqual(resultsIn(requests).map(comparable));
    const failures = run.results.filter((result) => result.startsWith('error'));
    expect.soft(failures, only[at]).toEqual(errors.map((pattern) => expect.stringMatching(pattern)));
    expect.soft(run.requests.map(settingsOf), only[at]).toEqual(requests.map(settingsOf));
    expect.soft(run.status, run.stderr).toBe(report.status === 'answered' ? 0 : 1);
  }
  return { agent, report, projects, runs, texts: resultsIn(requests) };
}

/** agent.messages after `spotter import` has read what a project printed. */
export async function importedAgain(agentFile: string, printed: string) {
  const folder = dirname(agentFile);
  writeFileSync(join(folder, 'printed.txt'), printed);
  const imported = await spotter(folder, 'import', agentFile, 'printed.txt', '--json');
  expect(imported.status, imported.stderr).toBe(0);
  return (await open(agentFile).report(imported.json.branch)).messages;
}

/** The project's own checkers, in their strict modes, find nothing. */
export async function expectClean({ format, folder }, { types = true } = {}) {
  const mypy = ['-m', 'mypy', '--strict', '--cache-dir', resolve('.cache', 'mypy'), '--exclude', 'own_tools', '.'];
  const commands =
    format === 'strands-ts'
      ? [[node, join(nodeModules, 'typescript', 'bin', 'tsc')]]
      : [[python, '-m', 'ruff', 'check', '--no-cache'], ...(types ? [[python, ...mypy]] : [])];
  for (const [command, ...words] of commands) {
    const { status, stdout, stderr } = await start(command, words, { cwd: folder }).result;
    expect.soft(status, stdout + stderr).toBe(0);
  }
}

export const calls = (...list: [string, unknown?][]) => ({
  calls: list.map(([name, input = {}]) => ({ name, input })),
});
export const invalid = (times = 1) => Array(times).fill(/arguments are not valid/);
export const done = { text: 'Hecho.' };
