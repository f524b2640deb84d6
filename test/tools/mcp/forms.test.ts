import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../support/files';
import { connect, fixture } from './support';

type Canned = Record<string, string[]>;

const answer = (result: string) => `{"jsonrpc":"2.0","id":ID,\n"method":null,"error":null,"result":${result}}`;
const done = (said: string, more = {}) => ({ kind: 'done', text: said, ...more });
const structured = (json: string) => done(json, { json, structured: JSON.parse(json) });
const results: Record<string, [string, object]> = {
  nulls: [
    '{"content":[{"type":"text","text":"hecho","annotations":null,"_meta":null}],"isError":null,"structuredContent":null,"_meta":null}',
    done('hecho'),
  ],
  nullData: ['{"content":null,"structuredContent":{"a":null}}', structured('{"a":null}')],
  list: ['{"structuredContent":[1,null]}', structured('[1,null]')],
  bigId: ['{"content":[],"structuredContent":{"id":9007199254740993}}', structured('{"id":9007199254740993}')],
  resources: [
    `{"content":[{"type":"resource","resource":{"uri":"a:b","mimeType":null,"text":"uno","blob":null}},
      {"type":"resource","resource":{"uri":"a:c","mimeType":null,"text":null,"blob":"AAAA"}},
      {"type":"resource_link","uri":"a:d","name":"d","description":null,"size":null}]}`,
    done('uno\n[Left out: the binary resource a:c, 3 bytes.]\n[Link to "d": a:d]'),
  ],
  unknownKinds: [
    `{"content":[null,{"type":"json","json":{"id":9007199254740993}},{"type":"video","mimeType":"video/mp4","data":"AAAA"},
      {"type":"text","text":0},{"type":"text","text":null},"fin"]}`,
    done('{"type":"json","json":{"id":9007199254740993}}\n[Left out: video, video/mp4, 3 bytes.]\n0\nfin'),
  ],
  onlyText: ['{"content":"hecho"}', done('hecho')],
  noContent: ['{"toolResult":{"n":1}}', done('{"toolResult":{"n":1}}')],
  emptyError: ['{"content":"hecho"},"error":{"code":0,"message":""}', done('hecho')],
  nothing: ['null', done('')],
  failure: ['{"content":[{"type":"text","text":"no"}],"isError":true,"_meta":null}', { kind: 'error', message: 'no' }],
};
const odd = `
  {"name":"untyped","description":null,"title":"Sin tipo","annotations":null,"outputSchema":null,"execution":null,
    "inputSchema":{"properties":{"a":true,"b":{"default":null,"const":null}}}},
  {"name":"bare","outputSchema":{"type":"array","items":{"pattern":"("}}},
  {"name":"ids","inputSchema":{"properties":{"a":{"maximum":9223372036854775807,"default":9007199254740993}}}},
  {"name":"broken","inputSchema":"object"}, {"description":"No name."}, null`;
const plain = [...Object.keys(results), 'refusal', 'noisy'].map((name) => `{"name":"${name}","inputSchema":null}`);
const canned: Canned = {
  initialize: [
    answer(`{"protocolVersion":"2025-06-18","instructions":null,"_meta":null,"serverInfo":{"name":"a","version":null},
      "capabilities":{"tools":{"listChanged":null},"prompts":null,"experimental":null}}`),
  ],
  'tools/list': [answer(`{"nextCursor":null,"_meta":null,"tools":[${odd},${plain}]}`)],
  refusal: ['{"jsonrpc":"2.0","id":ID,"result":null,"error":{"code":-32602,"message":"mal","data":null}}'],
  noisy: [
    '{"jsonrpc":"2.0","id":null,"method":"notifications/message","params":{"level":"info","logger":null,"data":"voy","_meta":null}}',
    '{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":null,"progress":1,"total":null}}',
    '{"jsonrpc":"2.0","method":"notifications/tools/list_changed","params":null}',
    answer('{"content":[]}'),
  ],
  ...Object.fromEntries(Object.entries(results).map(([name, [result]]) => [name, [answer(result)]])),
};

const events = (texts: string[]) => texts.map((each) => `${each.replace(/^/gm, 'data: ')}\n\n`).join('');
const stream = (response: ServerResponse) => response.writeHead(200, { 'content-type': 'text/event-stream' });

function textsFor(body: string) {
  const { id, method, params } = JSON.parse(body || '{}');
  return canned[params?.name ?? method]?.map((each) => each.replace('ID', id));
}

async function listen(handler: RequestListener) {
  const http = createServer(handler);
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void http.close().closeAllConnections());
  return `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
}

async function overHttp(reply: (response: ServerResponse, texts: string[]) => unknown) {
  const url = await listen(async (request, response) => {
    const texts = textsFor(await text(request));
    return texts ? reply(response, texts) : response.writeHead(202).end();
  });
  return connect({ url });
}

/** Over HTTP+SSE, every answer goes down the one stream that the client opened first. */
async function overSse(hangsUp = false) {
  let standing: ServerResponse;
  const url = await listen(async (request, response) => {
    if (request.method === 'GET') {
      standing = stream(response);
      return standing.write('event: endpoint\ndata: /post\n\n');
    }
    const body = await text(request);
    if (body.includes('"refusal"') && hangsUp) standing.end();
    else standing.write(events(textsFor(body) ?? []));
    return response.writeHead(202).end();
  });
  return connect({ url, sse: true });
}

const transports = {
  'HTTP+SSE': overSse,
  async stdio() {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'canned.json'), JSON.stringify(canned));
    return connect({ command: process.execPath, args: [fixture('canned.cjs')] }, {}, folder);
  },
  'HTTP with JSON': () =>
    overHttp((response, texts) =>
      response.writeHead(200, { 'content-type': 'application/json' }).end(texts.length > 1 ? `[${texts}]` : texts[0]),
    ),
  'HTTP with events': () => overHttp((response, texts) => stream(response).end(events(texts))),
};

describe.for(Object.entries(transports))('over %s', ([, start]) => {
  test('schemas are passed on as they are, and a malformed entry costs only itself', async () => {
    const tools = await (await start()).list();
    const [untyped, bare, ids, ...others] = tools;
    expect(untyped).toEqual({
      name: 'untyped',
      description: 'Sin tipo',
      input: { properties: { a: true, b: { default: null, const: null } } },
      revision: expect.any(String),
    });
    expect(bare).toMatchObject({ input: { type: 'object' }, output: { type: 'array' } });
    expect(ids.input).toEqual({ properties: { a: { maximum: 2 ** 63 } } });
    expect(others.flatMap(({ flaw }) => flaw ?? [])).toEqual([
      expect.stringMatching(/^The tool broken is left out, because its inputSchema/),
      expect.stringMatching(/^Tool 5 in the server's list has no name/),
      expect.stringMatching(/^Tool 6 /),
    ]);
    expect(others).toHaveLength(3 + plain.length);
  });

  test('no result is lost for its form', async () => {
    const { call } = await start();
    for (const [name, [, outcome]] of Object.entries(results)) expect(await call(name), name).toEqual(outcome);
    expect(await call('refusal')).toMatchObject({ kind: 'error', message: expect.stringMatching(/-32602: mal\.$/) });
    expect(await call('noisy')).toEqual(done('', { log: 'info: voy' }));
  });
});

test('over HTTP+SSE, a stream that ends fails the call at once, and the next has a new one', async () => {
  const { call } = await overSse(true);
  expect(await call('refusal')).toMatchObject({ message: expect.stringMatching(/dropped the connection/) });
  expect(await call('nulls')).toEqual(done('hecho'));
});

test.for([
  [405, /no HTTP\+SSE endpoint/],
  [401, /refused access/],
] as const)('over HTTP+SSE, status %i is explained', async ([status, message]) => {
  const url = await listen((_, response) => response.writeHead(status).end());
  await expect(connect({ url, sse: true }).list()).rejects.toThrow(message);
});
