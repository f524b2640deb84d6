import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type fc from 'fast-check';
import { stringify } from 'yaml';
import { writeAgent } from '../support/agent';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';

export const cli = join(dist, 'cli.js');
export const hasNodeSqlite = Boolean(process.getBuiltinModule?.('node:sqlite')?.backup);

/** SPOTTER_FUZZ multiplies the number of inputs, and is their seed. */
export const effort = Number(process.env.SPOTTER_FUZZ ?? 1);
export const seeded = (runs: number): fc.Parameters<never> => ({ seed: effort, numRuns: runs * effort });

const input = { type: 'object', properties: { body: { type: 'string' } } };
export const noteTools = [
  { name: 'read', sql: 'SELECT id, body FROM notes' },
  { name: 'write', input, sql: 'INSERT INTO notes (body) VALUES (:body)' },
];

const sendModule = `
import { appendFileSync } from 'node:fs';
export const send = {
  description: 'Sends a letter.',
  effects: 'outside',
  run() {
    appendFileSync('sent.txt', 'x');
    return 'Sent.';
  },
};
`;

export const writeNote = (body: string) => ({ calls: [{ tool: 'write', input: { body } }] });

/** A scripted agent that gives these replies to any question, except that "Next" is answered at once. */
export function scripted(replies: object[], entry: object = {}, folder = scratchFolder(), setup?: string) {
  const turns = [{ ask: 'Next', replies: [{ text: 'Still here.' }] }, { replies }];
  writeFileSync(join(folder, 'test.script.yaml'), stringify({ spotter: 1, turns }));
  return writeAgent(folder, { model: { provider: 'script' }, tools: noteTools, ...entry }, setup);
}

/** Its turn reads, writes a row and sends a letter, which is one character in a file. */
export function letterAgent() {
  const replies = [{ calls: [{ tool: 'read' }] }, { calls: [...writeNote('año').calls, { tool: 'send' }] }];
  const file = scripted([...replies, { text: 'Done.' }], { tools: [...noteTools, { module: 'tools.mjs' }] });
  writeFileSync(join(dirname(file), 'tools.mjs'), sendModule);
  const letters = join(dirname(file), 'sent.txt');
  return { file, sent: () => (existsSync(letters) ? readFileSync(letters, 'utf8').length : 0) };
}

export function spotter(file: string, command: string, ...rest: string[]) {
  return start(process.execPath, [cli, command, file, ...rest], { cwd: dirname(file) }).result;
}

export function logFolder(file: string) {
  return join(dirname(file), '.spotter', 'conversations', 'test.agent.yaml');
}

export const eventsIn = (text: string) =>
  text
    .split('\n')
    .slice(1, -1)
    .map((line) => JSON.parse(line));

/** Every file below a folder, with its bytes. */
export function filesIn(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'latin1')]));
}
