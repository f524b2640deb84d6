import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { callFromProgram, connect } from './support';

const error = (pattern: RegExp) => ({ kind: 'error', message: expect.stringMatching(pattern) });
const stream = (response: ServerResponse) => response.writeHead(200, { 'content-type': 'text/event-stream' });
const event = (id: unknown, said: string) =>
  `data: ${JSON.stringify({ jsonrpc: '2.0', id, result: { content: [{ type: 'text', text: said }] } })}\n\n`;
const flood = (response: ServerResponse) =>
  response.write('x'.repeat(1_000_000), (failure) => failure || flood(response));

/** Speaks the protocol by hand on loopback, so that it can break it. It never closes a stream unless it must. */
async function startServer({ token = '', expiredStatus = 404 } = {}) {
  const seen: string[] = [];
  const sessions = new Set<unknown>();
  const tools: Record<string, (response: ServerResponse, id: unknown) => unknown> = {
    hello: (response, id) => stream(response).write(event(id, 'hello')),
    hang: (response) => stream(response).flushHeaders(),
    dropEarly: (response) => response.destroy(),
    dropLate: (response) => stream(response).write(': working\n\n', () => response.destroy()),
    flood: (response) => flood(stream(response)),
    broken: (response) => response.writeHead(500).end(`No database for ${token}`),
    page: (response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<p>Hello'),
    later: (response, id) => stream(response).end(`id: ${id}\nretry: 10\ndata:\n\n`),
  };
  const http = createServer(async (request, response) => {
    const { authorization, 'mcp-session-id': session, 'last-event-id': resumed } = request.headers;
    const { id, method = request.method, params } = JSON.parse((await text(request)) || '{}');
    seen.push(params?.name ?? method);
    const reply = (result: object, headers = {}) =>
      response
        .writeHead(200, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify({ jsonrpc: '2.0', id, result }));
    if (!request.url?.startsWith('/mcp')) return response.writeHead(404).end();
    if (token && authorization !== `Bearer ${token}`) return response.writeHead(401).end(`Not ${authorization}`);
    if (method === 'initialize') {
      sessions.add(`s${seen.length}`);
      const serverInfo = { name: 'faulty', version: '1' };
      const result = { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
      return reply(result, { 'mcp-session-id': `s${seen.length}` });
    }
    if (!sessions.has(session)) return response.writeHead(expiredStatus).end('No valid session ID');
    if (method === 'GET') return stream(response).write(resumed ? event(Number(resumed), 'resumed') : ': open\n\n');
    if (method === 'tools/call') return tools[params.name](response, id);
    if (method !== 'tools/list') return response.writeHead(202).end();
    return reply({ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' } })) });
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const close = () => void http.close().closeAllConnections();
  onTestFinished(close);
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
  return { url, seen, sessions, tools, close, times: (name: string) => seen.filter((each) => each === name).length };
}

test.for([
  ['dropEarly', error(/dropped the connection .* may have taken effect\.$/)],
  ['dropLate', error(/dropped the connection .* may have taken effect\.$/)],
  ['flood', error(/sent more than 16 MB/)],
  ['broken', error(/answered HTTP 500 \(No database for \[hidden\]\)/)],
  ['page', error(/not valid MCP .*text\/html/)],
  ['later', { kind: 'done', text: 'resumed' }],
] as const)('a call to %s is reported and sent once, and the next works', async ([name, expected]) => {
  const { url, times } = await startServer({ token: 'dummy-token' });
  const { call } = connect({ url, headers: { Authorization: 'Bearer dummy-token' } });
  expect(await call(name)).toEqual(expected);
  expect([await call('hello'), times(name)]).toEqual([{ kind: 'done', text: 'hello' }, 1]);
});

test('a timeout cancels the call, and then ends the session', async () => {
  const { url, seen } = await startServer();
  const { call } = connect({ url });
  expect(await call('hang', {}, { seconds: 0.2 })).toEqual({ kind: 'timeout' });
  expect(seen.filter((each) => each !== 'hang').slice(-2)).toEqual(['notifications/cancelled', 'DELETE']);
  expect(await call('hello')).toMatchObject({ kind: 'done' });
});

test.for([404, 400])('an expired session (%i) is renewed for a listing, and reported for a call', async (status) => {
  const { url, sessions, times } = await startServer({ expiredStatus: status });
  const { call, names } = connect({ url });
  const before = await names();
  sessions.clear();
  expect(await names()).toEqual(before);
  sessions.clear();
  expect([await call('hello'), times('hello')]).toEqual([error(/no longer knows this session.* new session\.$/), 1]);
  expect([await call('hello'), times('initialize')]).toEqual([{ kind: 'done', text: 'hello' }, 3]);
});

test('a change of tools is seen, on the same session', async () => {
  const { url, tools, times } = await startServer();
  const { names } = connect({ url });
  const before = await names();
  tools.added = tools.hello;
  expect([await names(), times('initialize')]).toEqual([[...before, 'added'], 1]);
});

test('a wrong token is refused without being shown, and the right one comes from the environment', async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const { url } = await startServer({ token: 'dummy-right' });
  const { call } = connect({ url: `${url}?key=dummy-query`, headers: { Authorization: `Bearer \${CRM_TOKEN}` } });
  vi.stubEnv('CRM_TOKEN', 'dummy-wrong');
  const refused = await call('hello');
  expect(refused).toEqual(error(/refused access \(HTTP 401\)\. Put a valid token in mcp\.headers/));
  vi.stubEnv('CRM_TOKEN', 'dummy\nbroken');
  const illegal = await call('hello');
  expect(illegal).toEqual(error(/^mcp\.headers\.Authorization is not a legal HTTP header/));
  expect(JSON.stringify([refused, illegal])).not.toContain('dummy');
  vi.stubEnv('CRM_TOKEN', 'dummy-right');
  expect(await call('hello')).toEqual({ kind: 'done', text: 'hello' });
});

test('a redirect to another origin is not followed, so the headers stay where they were meant to go', async () => {
  const [first, second] = [await startServer(), await startServer()];
  first.tools.moved = (response) => response.writeHead(307, { location: `${second.url}/dummy-key` }).end();
  const outcome = await connect({ url: first.url }).call('moved');
  expect([outcome, second.seen]).toEqual([error(/redirects elsewhere \(HTTP 307\)/), []]);
  expect(JSON.stringify(outcome)).not.toContain('dummy');
});

test('a wrong address is explained', async () => {
  const { url } = await startServer();
  const listAt = (address: string) => expect(connect({ url: address }).list()).rejects;
  await listAt(url.replace('/mcp', '/other')).toThrow(/no streamable HTTP endpoint at that path \(HTTP 404\)/);
  await listAt(url.replace('http://', '')).toThrow(/^mcp\.url is not an HTTP address/);
  await listAt(url.replace('//', '//ana:dummy@')).toThrow(/^mcp\.url holds a user name or a password/);
  const gone = await startServer();
  gone.close();
  await listAt(gone.url).toThrow(/could not be reached \(ECONNREFUSED\)\. Check that it is running/);
});

test.for(['hello', 'later'])('the stream that %s leaves open does not keep a program alive', async (tool) => {
  const { url } = await startServer();
  expect(await callFromProgram({ url }, tool).result).toMatchObject({ status: 0, json: { kind: 'done' } });
});
