import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { open } from '../../support/agent';
import { start } from '../../support/cli';
import { dist, scratchFolder } from '../../support/files';

/**
 * A stand-in for a chat service, which obeys the question: "add:a list" calls those tools in turn, "add:a+add:b" calls
 * both at once, and then it answers with the last result. Its calls always have the same ids, as some servers' do.
 * Text that begins with "Note:" is no question, and "add:{…}" gives the arguments as they are written.
 */
async function startService() {
  const service = { requests: [], failures: 0, together: 1 };
  const waiting = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    service.requests.push(body);
    // No reply goes until this many requests have come.
    await new Promise((go) => waiting.push(go) >= service.together && waiting.map((each) => each()));
    response.setHeader('content-type', 'application/json');
    if (service.failures-- > 0) return response.writeHead(503).end('{"error":{"message":"Busy."}}');
    const askedAt = body.messages.findLastIndex(({ role, content }) => role === 'user' && !/^Note:/.test(content));
    const done = body.messages.slice(askedAt).filter(({ role }) => role === 'assistant').length;
    const step = body.messages[askedAt].content.split(/\s/).filter((word) => /^[a-z]/.test(word))[done];
    const calls = step?.split('+').map((call, at) => {
      const [, name, text] = /^(\w+):?(.*)$/.exec(call);
      const body = /^\d+$/.test(text) ? Number(text) : text.replaceAll('_', ' ');
      const input = text.startsWith('{') ? text : JSON.stringify({ body });
      return { id: `call_${at}`, type: 'function', function: { name, arguments: input } };
    });
    const content = calls ? null : `Done: ${body.messages.at(-1).content}`;
    const message = { role: 'assistant', content, tool_calls: calls };
    const choices = [{ index: 0, message, finish_reason: calls ? 'tool_calls' : 'stop' }];
    response.end(JSON.stringify({ choices, usage: { prompt_tokens: 10, completion_tokens: 2 } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('OPENAI_BASE_URL', `http://127.0.0.1:${server.address().port}/v1`);
  vi.stubEnv('OPENAI_API_KEY', 'dummy-key-of-the-program');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
  });
  return service;
}

/** A folder with an empty `notes` table, which a trigger audits, and a program, whose `body` uses the names of agent.cjs. */
export async function programFolder(body: string) {
  const folder = scratchFolder();
  const { default: Database } = await import('libsql');
  const database = new Database(join(folder, 'shop.db'));
  database.exec('CREATE TABLE notes (id TEXT PRIMARY KEY, body TEXT)');
  database.exec(`CREATE TABLE audit (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT);
    CREATE TRIGGER noted AFTER INSERT ON notes BEGIN INSERT INTO audit (body) VALUES (new.body); END`);
  database.close();
  const library = JSON.stringify(resolve('test/conversation/program/agent.cjs'));
  const write = (code: string) =>
    writeFileSync(
      join(folder, 'main.cjs'),
      `const { ask, complete, database, lines, tools } = require(${library});\n(async () => { ${code} })();`,
    );
  write(body);
  const ran = join(folder, 'ran.txt');
  return {
    folder,
    write,
    service: await startService(),
    ran: () => (existsSync(ran) ? readFileSync(ran, 'utf8').trim().split('\n') : []),
    spotter: (words: string[], input?: string) =>
      start(process.execPath, [join(dist, 'cli.js'), ...words], { cwd: folder, input }),
  };
}

export const command = [process.execPath, 'main.cjs'];

export async function openProgram(body: string, entry = {}) {
  const parts = await programFolder(body);
  const file = join(parts.folder, 'main.agent.yaml');
  writeFileSync(file, stringify({ spotter: 1, program: { command, effects: 'database' }, ...entry }));
  const opened = open(file);
  return {
    ...parts,
    ...opened,
    launch: (options?, questions?: string[]) => opened.run({ kind: 'launch', questions }, options),
    rerun: (step: { id: string }, edits = {}, options?) =>
      opened.run({ kind: 'rerun', step: step.id, ...edits }, options),
    bodies: async (branch: string) => (await opened.rows(branch, 'notes')).map((row) => row.split('|')[1]),
    notes: async (branch: string) =>
      (await opened.state(branch)).turns.flatMap(({ items }) =>
        items.flatMap(({ kind, event }) => (kind === 'note' ? event : [])),
      ),
  };
}

export const kinds = (report) => report.steps.map((step) => step.name ?? step.author ?? step.kind);
export const questions = (report) => report.questions.map(({ text }) => text);
