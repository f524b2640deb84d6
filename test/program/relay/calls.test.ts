import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { buffered, http1Handler, live, programs, question, reply, startRelay } from './harness';
import { awsKeys, chatBody, chatFrames, startService } from './stand-in';

const streamed = { ...question, stream: true };
const events = { 'content-type': 'text/event-stream' };
const key = 'sk-dummy-0123456789abcdef';
const withKey = { headers: { authorization: `Bearer ${key}` } };

/** A relay whose one call the test drives. */
async function drive(body: object, init = {}) {
  const service = await startService();
  let onCall: (call) => void;
  const arrived = new Promise((resolve) => {
    onCall = resolve;
  });
  const relay = await startRelay({ onCall });
  const response = relay.post(`${service.url}/v1/chat/completions`, body, init);
  response.catch(() => {});
  return { service, response, call: await arrived };
}

test('a call streams only once the rows before it have been looked at', async () => {
  const { service, response, call } = await drive(streamed);
  const chunk = (delta) => `data: ${JSON.stringify({ choices: [{ index: 0, delta }] })}\n\n`;
  const order = [];
  let [stream, looked] = [];
  service.next.push((reply) => {
    stream = reply.writeHead(200, events);
    stream.write(chunk({ content: 'Looking.' }));
  });
  const callsWaitFor = new Promise((resolve) => (looked = resolve));
  // The program would have the call long before a second request has been to the service and back.
  const look = () => fetch(`${service.url}/other`).then(() => looked(order.push('looked')));
  void call.passOn({ streams: true, callsWaitFor, onDelta: ({ kind }) => kind === 'call' && look() });
  const reader = (await response).body.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toContain('Looking.');
  stream.write(chunk({ tool_calls: [{ index: 0, id: 'a', function: { name: 'add', arguments: '{}' } }] }));
  order.push((await reader.read()).value.includes('"add"') && 'call');
  expect(order).toEqual(['looked', 'call']);
});

test('whoever lacks the secret is refused', async () => {
  const [service, relay] = [await startService(), await startRelay()];
  const { origin, pathname, hostname } = new URL(relay.variables.SPOTTER_RELAY);
  for (const prefix of ['', `/${'0'.repeat(32)}`, pathname.slice(0, -1), `${pathname}0`]) {
    const url = `${origin}${prefix}/http/${service.host}/chat/completions`;
    expect((await fetch(url, { method: 'POST', body: JSON.stringify(question) })).status).toBe(403);
  }
  expect([hostname, relay.calls, service.connections]).toEqual(['127.0.0.1', [], 0]);
});

test('headers, the query and the bytes pass unchanged, and a compressed body is read', async () => {
  const [service, relay] = [await startService(), await startRelay()];
  const bytes = gzipSync(JSON.stringify(question, null, 3));
  const headers = [
    ['content-encoding', 'gzip'],
    ['set-cookie', 'a=1'],
    ['set-cookie', 'b=2'],
  ];
  service.next.push((response) => response.writeHead(200, headers.flat()).end(gzipSync(chatBody)));
  const sent = {
    'content-encoding': 'gzip',
    'x-mine': 'a  b',
    'accept-encoding': 'gzip, zstd',
    'proxy-authorization': 'x',
  };
  const response = await relay.post(`${service.url}/chat/completions?b=%2f&a`, bytes, { headers: sent });
  expect([await response.text(), response.headers.getSetCookie()]).toEqual([chatBody, ['a=1', 'b=2']]);
  const [request] = service.requests;
  expect(request).toMatchObject({ url: '/chat/completions?b=%2f&a', bytes });
  expect(request.headers).toMatchObject({ 'content-encoding': 'gzip', 'x-mine': 'a  b', 'accept-encoding': 'gzip' });
  expect(request.headers).not.toHaveProperty('proxy-authorization');
  expect(relay.calls[0].body).toEqual(question);
  expect(relay.outcomes).toMatchObject([{ reply: { blocks: [{ text: 'From the service' }] } }]);
});

test.for([
  ['/v1/embeddings', '{"input":"a"}'],
  ['/v1/chat/completions', '{"model":'],
])('%s with %s is passed on unrecorded', async ([path, body]) => {
  const [service, relay] = [await startService(), await startRelay()];
  service.next.push((response) => response.writeHead(418, { 'content-encoding': 'gzip' }).end(gzipSync('tea')));
  const response = await relay.post(service.url + path, body);
  expect([response.status, await response.text(), String(service.requests[0].bytes)]).toEqual([418, 'tea', body]);
  expect(relay.calls).toEqual([]);
});

test('text flows at once, and the end waits for release, with filler only between events', async () => {
  const { service, response, call } = await drive(streamed);
  const [start, rest] = [chatFrames.slice(0, 2).join(''), chatFrames.slice(2).join('')];
  let finish: () => void;
  service.next.push((answer) => {
    answer.writeHead(200, events).write(start + rest.slice(0, 20));
    finish = () => answer.end(rest.slice(20));
  });
  const outcome = call.passOn(live);
  const reader = (await response).body.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toBe(start);
  finish();
  expect(await outcome).toHaveProperty('reply');
  call.keepWaiting();
  const { value: filler } = await reader.read();
  expect(filler).not.toMatch(/"stop"|DONE/);
  call.release();
  let after = '';
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) after += piece.value;
  expect(after.replaceAll(filler, '')).toBe(rest);
});

test('a buffered reply can be replaced, after filler that began by itself', async () => {
  const { response, call } = await drive(question);
  await call.passOn(buffered);
  const opened = await response;
  call.answer(reply);
  expect((await opened.json()).choices[0].message.content).toBe('From Spotter');
  expect(call.signal.aborted).toBe(false);
});

test("a hold outlives the SDKs' timeouts", async () => {
  const [service, http2] = [await startService(), await startService({ isHttp2: true })];
  const relay = await startRelay({
    async onCall(call) {
      await call.passOn(buffered);
      // The hold itself is what is tested.
      setTimeout(() => call.release(), 4500);
    },
  });
  const chat = `baseURL: '${service.url}', apiKey: 'k', timeout: 3500, maxRetries: 0`;
  const all = [
    programs.chat(chat),
    programs.converse(`endpoint: '${http2.url}', maxAttempts: 1, requestHandler: { requestTimeout: 3500 }`),
  ];
  const code = `await Promise.all([${all.map((each) => `(async () => ${each})()`)}])`;
  expect(await relay.node(code, awsKeys)).toEqual(Array(2).fill('From the service'));
});

test('a hang-up aborts the call, and the request to the service', async () => {
  const leaving = new AbortController();
  const { service, call } = await drive(streamed, { signal: leaving.signal });
  service.next.push(() => leaving.abort());
  expect(await call.passOn(live)).toEqual({ cancelled: true });
  expect(call.signal.aborted).toBe(true);
  await service.requests[0].closed;
  call.keepWaiting();
  call.release();
  call.answer(reply);
});

test('a program that dies on HTTP/2 has hung up', async () => {
  const service = await startService({ isHttp2: true });
  const relay = await startRelay({ onCall: (call) => call.keepWaiting() });
  await relay.node(`require('node:http2').connect('${service.url}')
    .request({ ':method': 'POST', ':path': '/model/m/converse' }).end('{"messages":[]}').on('response', () => process.exit())`);
  const [{ signal }] = relay.calls;
  if (!signal.aborted) await once(signal, 'abort');
  expect(signal.aborted).toBe(true);
});

test.for([
  [
    401,
    `Incorrect API key: ${key}, or sk-dum*****cdef.`,
    'bad_credentials',
    'Incorrect API key: [hidden], or [hidden]',
  ],
  [403, 'The security token has expired', 'expired_login'],
  [403, 'Not for you', 'access_denied'],
  [404, 'The model m does not exist', 'wrong_model'],
  [400, 'Input is too long for requested model', 'context_overflow'],
  [400, 'Bad tools', 'refused_request'],
  [429, 'Slow down', 'throttled'],
  [503, 'Busy', 'provider_error'],
])('HTTP %i "%s" is a failure, which the program gets as it was', async ([status, message, kind, said = message]) => {
  const { service, response, call } = await drive(streamed, withKey);
  const body = JSON.stringify({ error: { message } });
  service.next.push((answer) => answer.writeHead(status, { 'retry-after': '3' }).end(body));
  const { failure } = await call.passOn(live);
  expect([failure.kind, failure.message.split('The server said: ')[1]]).toEqual([kind, said]);
  call.release();
  const given = await response;
  expect([given.status, given.headers.get('retry-after'), await given.text()]).toEqual([status, '3', body]);
});

test.for([
  ['fetch', false, (url) => programs.chat(`baseURL: '${url}', apiKey: 'k'`)],
  ['HTTP/1.1', false, (url) => programs.converse(`endpoint: '${url}', ${http1Handler}`)],
  ['HTTP/2', true, (url) => programs.converse(`endpoint: '${url}'`)],
])('on %s, an SDK retries a lost connection by itself', async ([, isHttp2, program]) => {
  const [service, relay] = [await startService({ isHttp2 }), await startRelay()];
  service.next.push(service.hangUp);
  expect(await relay.node(program(service.url), awsKeys)).toEqual(['From the service']);
  expect(relay.outcomes).toMatchObject([{ failure: { kind: 'unreachable' } }, { reply: {} }]);
});

test('a reply that breaks off does so for the program too', async () => {
  const { service, response, call } = await drive(streamed);
  service.next.push((answer) => answer.writeHead(200, events).write(chatFrames[1]));
  const outcome = await call.passOn({ streams: true, onDelta: service.hangUp });
  expect(outcome).toMatchObject({ failure: { kind: 'broken_stream' } });
  call.release();
  await expect((await response).text()).rejects.toThrow('terminated');
});

test.for([
  ['ends early', '', 'broken_stream'],
  ['holds an error', 'data: {"error":{"message":"Rate limit reached"}}\n\n', 'throttled'],
])('a stream that %s is a failure, which the program gets as it was', async ([, ending, kind]) => {
  const { service, response, call } = await drive(streamed);
  service.next.push((answer) => answer.writeHead(200, events).end(chatFrames[1] + ending));
  expect(await call.passOn(live)).toMatchObject({ failure: { kind } });
  call.release();
  expect(await (await response).text()).toBe(chatFrames[1] + ending);
});

test('an HTTP/2 reply that breaks off does so for the program too', async () => {
  const [service, relay] = [await startService({ isHttp2: true }), await startRelay()];
  service.next.push((answer) => answer.writeHead(200).write(Buffer.alloc(2), () => setImmediate(service.hangUp)));
  await expect(relay.node(programs.converse(`endpoint: '${service.url}', maxAttempts: 1`), awsKeys)).rejects.toThrow(
    'NGHTTP2',
  );
  expect(relay.outcomes).toMatchObject([{ failure: { kind: 'broken_stream' } }]);
});

test.for([true, false])(
  'after filler, an error goes in a stream or drops the connection (stream: %s)',
  async (stream) => {
    const { service, response, call } = await drive({ ...question, stream });
    call.keepWaiting();
    const text = (await response).text().catch(() => 'dropped');
    service.next.push((answer) => answer.writeHead(429).end('Slow down'));
    await call.passOn(live);
    call.release();
    expect(await text).toMatch(stream ? /data: {"error".*Slow down/ : 'dropped');
  },
);

test('the body that is shown holds no credential, and the service gets them all', async () => {
  const [service, relay] = [await startService(), await startRelay()];
  const parameters = { type: 'object', properties: { token: { type: 'string', default: 'kept' } } };
  const mcp = { type: 'mcp', server_label: 'shop' };
  const secrets = { authorization: 'one', headers: { 'X-Shop': 'two' }, server_url: 'https://shop.test/mcp?k=three' };
  const tool = { type: 'function', name: 'f', parameters };
  const body = {
    model: 'm',
    input: `It is ${key}`,
    tools: [{ ...mcp, ...secrets }, tool],
    mcp_servers: [{ authorization_token: 'four' }],
  };
  await relay.post(`${service.url}/v1/responses`, body, withKey);
  const hidden = {
    authorization: '[hidden]',
    headers: { 'X-Shop': '[hidden]' },
    server_url: 'https://shop.test/mcp?[hidden]',
  };
  expect(relay.calls[0].body).toEqual({
    model: 'm',
    input: 'It is [hidden]',
    tools: [{ ...mcp, ...hidden }, tool],
    mcp_servers: [{ authorization_token: '[hidden]' }],
  });
  expect(JSON.stringify(relay.calls[0].request)).not.toMatch(/"one"|two|three|four|sk-dummy/);
  expect(JSON.parse(service.requests[0].bytes)).toEqual(body);
});

test('a swapped result reaches the service, and a big integer keeps its digits', async () => {
  const messages = [
    { role: 'assistant', tool_calls: [{ id: 'a', type: 'function', function: { name: 'f', arguments: '{}' } }] },
    { role: 'tool', tool_call_id: 'a', content: 'new' },
  ];
  const body = JSON.stringify({ model: 'm', messages, user: '9007199254740993', seed: 0 }).replace(
    ':0',
    ':9007199254740993',
  );
  const { service, call } = await drive(body);
  call.swapResults([{ toolUseId: 'a', text: 'new', result: { toolUseId: 'a', content: [{ text: 'recorded' }] } }]);
  await call.passOn(live);
  expect(String(service.requests[0].bytes)).toBe(body.replace('new', 'recorded'));
  expect(JSON.stringify([call.body, call.request])).not.toContain('"new"');
});

test('on HTTP/2, large bodies and other operations pass, and closing the relay ends a held call', async () => {
  const service = await startService({ isHttp2: true });
  const relay = await startRelay({ onCall: () => relay.close() });
  service.next.push((answer, { bytes }) => answer.end(bytes));
  const printed = await relay.node(`
    const session = require('node:http2').connect(new URL(process.env.SPOTTER_RELAY).origin).on('error', () => {});
    const at = new URL(process.env.SPOTTER_RELAY).pathname + '/http/${service.host}/model/m/';
    const ask = (name, body) => session.request({ ':method': 'POST', ':path': at + name }).end(body);
    console.log((await require('node:stream/consumers').buffer(ask('invoke', Buffer.alloc(20e6)))).length);
    ask('converse', '{"messages":[]}').on('error', () => {}).on('close', () => console.log('closed')).resume();`);
  expect(printed).toEqual(['20000000', 'closed']);
  expect(relay.calls.map(({ signal }) => signal.aborted)).toEqual([true]);
});

test("an SDK's abort in the middle of a stream is an abort, and a hang-up", async () => {
  const [service, relay] = [await startService(), await startRelay()];
  service.next.push((answer) => answer.writeHead(200, events).write(chatFrames[1]));
  const printed = await relay.node(`
    const client = new (require('openai').OpenAI)({ baseURL: '${service.url}', apiKey: 'k' });
    const stream = await client.chat.completions.create(${JSON.stringify(streamed)});
    for await (const chunk of stream) stream.controller.abort();
    console.log('stopped');`);
  await service.requests[0].closed;
  expect([printed, relay.calls[0].signal.aborted]).toEqual([['stopped'], true]);
});
