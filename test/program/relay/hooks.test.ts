import { expect, test } from 'vitest';
import { startProxy } from '../../providers/bedrock/loopback-proxy';
import { http1Handler, programs, question, reply, startRelay } from './harness';
import { awsKeys, startService } from './stand-in';

const answering = { onCall: (call) => call.answer(reply) };
const body = JSON.stringify(JSON.stringify(question));

test('a URL in code is caught, and gets its own key', async () => {
  const [service, relay] = [await startService(), await startRelay()];
  const printed = await relay.node(
    programs.chat(`baseURL: '${service.url}/v1', apiKey: 'one'`) +
      programs.messages(`baseURL: '${service.url}', apiKey: 'two'`),
  );
  expect(printed).toEqual(['From the service', 'From the service']);
  expect(relay.outcomes).toMatchObject(Array(2).fill({ reply: { blocks: [{ text: 'From the service' }] } }));
  expect(service.requests).toMatchObject([
    { url: '/v1/chat/completions', headers: { host: service.host, authorization: 'Bearer one' } },
    { url: '/v1/messages', headers: { host: service.host, authorization: 'Bearer two' } },
  ]);
  expect(service.connections).toBe(1);
});

test.for([
  ['HTTP/2', true, ''],
  ['HTTP/1.1', false, http1Handler],
])("over %s, the program's own AWS signature holds", async ([, isHttp2, handler]) => {
  const [service, relay] = [await startService({ isHttp2 }), await startRelay()];
  // The relay is not told these keys, so it could not sign again.
  const printed = await relay.node(programs.converse(`endpoint: '${service.url}', ${handler}`), awsKeys);
  expect(printed).toEqual(['From the service']);
  expect(relay.outcomes).toMatchObject([{ reply: { stopReason: 'end_turn' } }]);
});

test('a call that Spotter answers makes no connection to the service', async () => {
  const [service, relay] = [await startService(), await startRelay({ ...answering, passesOn: false })];
  const endpoint = `endpoint: '${service.url}'`;
  const printed = await relay.node(
    programs.converse(endpoint) +
      programs.converse(`${endpoint}, ${http1Handler}`) +
      programs.chat(`baseURL: '${service.url}'`),
  );
  expect(printed).toEqual(Array(3).fill('From Spotter'));
  expect(service.connections).toBe(0);
});

test('other requests go their own way, and a response shows the address that was meant', async () => {
  const [service, relay] = [await startService(), await startRelay(answering)];
  const printed = await relay.node(`
    const response = await fetch(new Request('${service.url}/v1/chat/completions?a=1', { method: 'POST', body: ${body} }));
    console.log(response.url, (await response.json()).choices[0].message.content);
    await require('node:util').promisify(setImmediate)();
    console.log(await (await fetch('${service.url}/channels/1/messages', { method: 'POST', body: ${body} })).text());
    const request = require('node:http').request('${service.url}/v1/responses', (answer) => {
      console.log(answer.resume().socket.remotePort);
    });
    request.end();`);
  expect(printed).toEqual([
    `${service.url}/v1/chat/completions?a=1 From Spotter`,
    '{"other":true}',
    service.host.split(':')[1],
  ]);
  expect(relay.calls).toHaveLength(1);
});

test.for([
  ['/other', '/model/m/converse'],
  ['/model/m/converse', '/other'],
])('one HTTP/2 session can ask for %s and then %s', async (paths) => {
  const [service, relay] = [await startService({ isHttp2: true }), await startRelay(answering)];
  const printed = await relay.node(`
    const session = require('node:http2').connect('${service.url}').on('error', console.log);
    for (const path of ${JSON.stringify(paths)}) {
      const stream = session.request({ ':method': 'POST', ':path': path }).end('{"messages":[]}');
      console.log(await require('node:stream/consumers').text(stream));
    }
    session.close();`);
  expect(printed[paths.indexOf('/other')]).toBe('{"other":true}');
  expect(printed[paths.indexOf('/model/m/converse')]).toContain('From Spotter');
  expect(service.requests.map(({ url }) => url)).toEqual(['/other']);
});

test('an HTTP/2 client that waits to be connected is connected', async () => {
  const [service, relay] = [await startService({ isHttp2: true }), await startRelay()];
  const printed = await relay.node(`
    const session = await require('node:util').promisify(require('node:http2').connect)('${service.url}');
    const other = require('node:http2').connect('${service.url}');
    await require('node:events').once(other, 'connect');
    console.log(session.socket.remotePort, other.socket.remotePort);
    session.close(); other.close();`);
  expect(printed).toEqual([Array(2).fill(service.host.split(':')[1]).join(' ')]);
});

test('fetch follows a redirect through the relay, and keeps its key from another host', async () => {
  const [service, other, relay] = [await startService(), await startService(), await startRelay()];
  const to = (location) => (response) => response.writeHead(307, { location }).end();
  service.next.push(to('/v2/chat/completions'), to(`${other.url}/chat/completions`));
  expect(await relay.node(programs.chat(`baseURL: '${service.url}', apiKey: 'key'`))).toEqual(['From the service']);
  const keys = [...service.requests, ...other.requests].map(({ headers }) => headers.authorization);
  expect(keys).toEqual(['Bearer key', 'Bearer key', undefined]);
  expect(relay.calls).toHaveLength(3);
});

test("a program's proxy does not get its calls", async () => {
  const [service, proxy, relay] = [await startService(), await startProxy([]), await startRelay(answering)];
  const agent = `new (require('http-proxy-agent').HttpProxyAgent)('http://${proxy.host}')`;
  const handler = `requestHandler: new (require('@smithy/node-http-handler').NodeHttpHandler)({ httpAgent: ${agent} })`;
  const env = {
    ...awsKeys,
    HTTP_PROXY: `http://${proxy.host}`,
    HTTPS_PROXY: `http://${proxy.host}`,
    NODE_USE_ENV_PROXY: '1',
  };
  const code =
    programs.converse(`endpoint: '${service.url}', ${handler}`) +
    programs.chat(`baseURL: '${service.url}', apiKey: 'k'`);
  expect(await relay.node(code, env)).toEqual(['From Spotter', 'From Spotter']);
  const python = `
import json, urllib.request
for url in ['${service.url}', 'https://${service.host}']:
    with urllib.request.urlopen(url + '/v1/chat/completions', ${body}.encode()) as response:
        print(response.url == url + '/v1/chat/completions', json.load(response)['choices'][0]['message']['content'])`;
  expect(await relay.python(python, env)).toEqual(['True From Spotter', 'True From Spotter']);
  expect(proxy.connections).toBe(0);
});

test('one http.client connection serves model calls and others, and Python imports nothing early', async () => {
  const [service, relay] = [await startService(), await startRelay()];
  const printed = await relay.python(`
import sys
print('http.client' in sys.modules)
import http.client
connection = http.client.HTTPConnection('${service.host}')
for path in ['/other', '/v1/chat/completions?a=%2F', '/other']:
    connection.request('POST', path, ${body})
    print(b'From the service' in connection.getresponse().read())`);
  expect(printed).toEqual(['False', 'False', 'True', 'False']);
  expect(relay.calls).toHaveLength(1);
  expect(service.requests[1]).toMatchObject({ url: '/v1/chat/completions?a=%2F', headers: { host: service.host } });
});
