import { appendFileSync, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { UserError } from '../../../src/base/errors';
import { scratchFolder } from '../../support/files';
import { callFromProgram, connect, expectAllGone, fixture, linesOf, until } from './support';

const faulty = (mode = 'polite') => ({
  command: process.execPath,
  args: [fixture('faulty.cjs'), mode],
  env: { API_TOKEN: 'dummy-token' },
});
const error = (pattern: RegExp) => ({ kind: 'error', message: expect.stringMatching(pattern) });
const sent = (folder: string, request: string) => linesOf(folder, 'requests').filter((line) => line.trim() === request);

describe('the list of tools', () => {
  test('is read across pages once, and again when the server says that it changed', async () => {
    const { names, call, folder } = connect(faulty());
    const [first, second] = await Promise.all([names(), names()]);
    expect([first.length, second, await names()]).toEqual([14, first, first]);
    expect(sent(folder, 'tools/list')).toHaveLength(3);
    expect(await call('grown')).toEqual(error(/has no tool named grown now/));
    await call('grow');
    expect(await names()).toEqual([...first, 'grown']);
    expect(await call('grown')).toEqual({ kind: 'done', text: 'new' });
    expect(linesOf(folder, 'pids')).toHaveLength(1);
  });

  test('has names that models accept, each leading to its own tool', async () => {
    const { names, call } = connect(faulty());
    const last = (await names()).slice(-3);
    expect(last).toEqual(['files_read', expect.stringMatching(/^a_b_[0-9a-f]{8}$/), 'a_b']);
    const outcomes = await Promise.all(last.map((name) => call(name)));
    expect(outcomes).toMatchObject([{ text: 'dotted' }, { text: 'with a dot' }, { text: 'with a line' }]);
  });

  test("follows an edit of the server's script", async () => {
    const folder = scratchFolder();
    copyFileSync(fixture('faulty.cjs'), join(folder, 'server.cjs'));
    const { list, call, host } = connect({ command: process.execPath, args: ['server.cjs', 'polite'] }, {}, folder);
    const [before] = await list();
    appendFileSync(join(folder, 'server.cjs'), "tools.pid = () => text('edited');");
    expect(await call('pid')).toEqual({ kind: 'done', text: 'edited' });
    expect((await list())[0].revision).not.toBe(before.revision);
    await host.dispose();
    await expectAllGone(folder, 2);
  });
});

describe('a server that cannot start', () => {
  test.for([
    [{ command: 'spotter-no-such-program' }, /"spotter-no-such-program" could not start: .* not found\. Install it/],
    [{ command: 'spotter-no-such-program --flag' }, /its arguments in mcp\.args/],
    [faulty('exits'), /exited \(exit code 2\) .* It printed:\nNo access with \[hidden\]$/],
    [faulty('circular'), /lists tools without end/],
  ] as const)('is explained: %#', async ([server, message]) => {
    const { list, call } = connect(server);
    const failure = await list().catch((reason) => reason);
    expect(failure).toBeInstanceOf(UserError);
    expect(failure.message).toMatch(message);
    expect(await call('pid')).toMatchObject(error(/^The MCP server "/));
  });

  test('is ended when it stays silent', async () => {
    const { list, folder } = connect(faulty('silent'), { startSeconds: 2 });
    await expect(list()).rejects.toThrow(/did not list its tools within 2 seconds\. Run its command in a terminal/);
    await expectAllGone(folder, 1);
  });

  test('is ended by Stop, and its start does not count against the call', async () => {
    const { call, folder } = connect(faulty('silent'));
    const stop = new AbortController();
    const outcome = call('pid', {}, { signal: stop.signal, seconds: 0.001 });
    await until(() => expect(linesOf(folder, 'pids')).toHaveLength(1));
    stop.abort();
    expect(await outcome).toEqual({ kind: 'cancelled' });
    await expectAllGone(folder, 1);
  });
});

describe('a call', () => {
  test.for([
    ['crash', { ...error(/exited \(exit code 3\).* may have taken effect\.$/), log: 'lost [hidden]' }],
    ['floodLine', error(/sent more than 16 MB/)],
    ['floodLines', { ...error(/sent more than 16 MB/), log: expect.stringMatching(/^\[Earlier output was left/) }],
    ['floodErrors', { ...error(/sent more than 16 MB/), log: expect.stringContaining('debugging the tool') }],
    ['malformed', { kind: 'done', text: 'text' }],
    ['reject', error(/answered with an error: MCP error -32603: bad \[hidden\]\.$/)],
    ['print', { kind: 'done', text: 'fine', log: expect.stringMatching(/a line\n\{"not":"mcp"\}\n.*no break/s) }],
    ['print', { log: expect.stringContaining('warning: low disk') }],
    [
      'onlyStructured',
      { structured: { token: '[hidden]' }, text: '{"token":"[hidden]"}\n[Left out: audio, audio/wav, 3 bytes.]' },
    ],
  ] as const)('to %s is reported and sent once, and the next works', async ([name, expected]) => {
    const { call, folder } = connect(faulty());
    const outcome = await call(name);
    expect(outcome).toMatchObject(expected);
    expect(outcome.log?.length ?? 0).toBeLessThan(8100);
    expect(await call('pid')).toEqual({ kind: 'done', text: linesOf(folder, 'pids').at(-1) });
    expect(sent(folder, `tools/call ${name}`)).toHaveLength(1);
  });

  test('that was stopped beforehand starts nothing', async () => {
    const { call, folder } = connect(faulty());
    expect(await call('pid', {}, { signal: AbortSignal.abort() })).toEqual({ kind: 'cancelled' });
    expect(linesOf(folder, 'pids')).toEqual([]);
  });

  test('that times out leaves another on the same server running', async () => {
    const { call, folder } = connect(faulty());
    const stop = new AbortController();
    const other = call('hang', {}, { signal: stop.signal });
    expect(await call('hang', {}, { seconds: 0.1 })).toEqual({ kind: 'timeout' });
    await until(() => expect(sent(folder, 'notifications/cancelled')).toHaveLength(1));
    stop.abort();
    expect(await other).toEqual({ kind: 'cancelled' });
    await expectAllGone(folder, 1);
  });
});

describe('neither a wrapper nor its server is left', () => {
  const hanging = (folder: string) => until(() => expect(sent(folder, 'tools/call hang')).toHaveLength(1));

  test('after a timeout, and the next call works', async () => {
    const { call, folder } = connect(faulty('wrapped'));
    expect(await call('hang', {}, { seconds: 0.1 })).toEqual({ kind: 'timeout' });
    await expectAllGone(folder, 2);
    expect(await call('pid')).toMatchObject({ kind: 'done' });
  });

  test('after dispose, which also ends the running call and bars new ones', async () => {
    const { call, folder, host } = connect(faulty('wrapped'));
    const outcome = call('hang');
    await hanging(folder);
    await host.dispose();
    expect([await outcome, await call('pid')]).toEqual([error(/was closed/), error(/Spotter is closing/)]);
    await expectAllGone(folder, 2);
  });

  test('once it has been idle', async () => {
    const { call, folder } = connect(faulty('wrapped'), { idleSeconds: 0.05 });
    expect(await call('pid')).toMatchObject({ kind: 'done' });
    await expectAllGone(folder, 2);
  });

  test('when the program ends, which an idle server does not prevent', async () => {
    const { result, folder } = callFromProgram(faulty('wrapped'), 'pid');
    expect(await result).toMatchObject({ status: 0, json: { kind: 'done' } });
    await expectAllGone(folder, 2);
  });

  test('when the program is killed', async () => {
    const { child, folder } = callFromProgram(faulty('wrapped'), 'hang');
    await hanging(folder);
    child.kill('SIGKILL');
    await expectAllGone(folder, 2);
  });
});
