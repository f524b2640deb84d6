import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { parse, stringify } from 'yaml';
import { command, programFolder } from '../conversation/program/support';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';

/** The body of a program that answers each line of its input, in one conversation. */
export const chat = 'const history = []; for await (const line of lines()) console.log(await ask(line, history));';

/** Gives each request this prompt. */
export const withPrompt = (prompt: string) => `(messages) => [{ role: 'system', content: ${prompt} }, ...messages]`;

export async function programProject(body: string, program = {}, entry = {}) {
  const parts = await programFolder(body);
  const { folder } = parts;
  const agent = { spotter: 1, program: { command, effects: 'database', ...program }, ...entry };
  writeFileSync(join(folder, 'main.agent.yaml'), stringify(agent));
  const spotter = (...words: string[]) => parts.spotter(words).result;
  const read = (name: string) => readFileSync(join(folder, name), 'utf8');
  const launch = async (questions: string[]) => {
    const launched = await parts.spotter(['launch', '--json', '--', ...command], questions.join('\n')).result;
    expect(launched.status, launched.stderr).toBe(0);
    return launched.json;
  };
  return {
    ...parts,
    spotter,
    read,
    launch,
    /** Runs the program on these lines, and saves that run. */
    async save(questions: string[], ...flags: string[]) {
      const { branch } = await launch(questions);
      const words = ['main.agent.yaml', branch, '--name', 'saved', '--json', ...flags];
      const saved = await spotter('save-case', ...words);
      expect(saved.status, saved.stdout + saved.stderr).toBe(0);
      return saved.json;
    },
    writeCases(...cases) {
      const named = cases.map((each, at) => ({ name: `case ${at + 1}`, ...each }));
      writeFileSync(join(folder, 'main.cases.yaml'), stringify({ spotter: 1, agent: 'main.agent.yaml', cases: named }));
    },
    recording: (name = 'saved') => parse(read(`main.cases/${name}.recording.yaml`)),
    test: async (...flags: string[]) => (await spotter('test', '--json', ...flags)).json.cases,
    /** As in CI: another folder, with no conversations, no database and no key. */
    async testInClone(env = {}) {
      const cwd = scratchFolder();
      cpSync(folder, cwd, {
        recursive: true,
        filter: (path) => !['.spotter', 'shop.db', '.env'].includes(basename(path)),
      });
      const words = [join(dist, 'cli.js'), 'test', '--json'];
      const noKey = { OPENAI_API_KEY: undefined, OPENAI_BASE_URL: undefined, ...env };
      return (await start(process.execPath, words, { cwd, env: noKey }).result).json.cases;
    },
  };
}

export const passed = { status: 'passed', message: null };
