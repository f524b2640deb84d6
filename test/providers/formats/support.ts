import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { JsonObject } from '../../../src/base/json';
import type { Delta, RawReply } from '../../../src/core/ports/model';
import type { ProgramRequest } from '../../../src/core/ports/program';
import { createFormats } from '../../../src/providers/formats/formats';
import type { WireCall, WireFormat } from '../../../src/providers/formats/wire-format';

export const apis = ['converse', 'chat', 'responses', 'messages'] as const;
export type Api = (typeof apis)[number];

/** A call to the maker's own address. Nothing is sent there. */
export function callOf(api: Api, body: JsonObject = {}, stream = false): WireCall {
  const messages = [{ role: 'user', content: 'Hi' }];
  const [url, base] = {
    converse: [`https://bedrock-runtime.eu-west-1.amazonaws.com/model/m/converse${stream ? '-stream' : ''}`, {}],
    chat: ['https://api.openai.com/v1/chat/completions', { model: 'm', messages, stream }],
    responses: ['https://api.openai.com/v1/responses', { model: 'm', input: 'Hi', stream }],
    messages: ['https://api.anthropic.com/v1/messages', { model: 'm', messages, stream }],
  }[api] as [string, JsonObject];
  return { url: new URL(url), body: { ...base, ...body } };
}

export function formatOf(api: Api): WireFormat {
  return createFormats().find((format) => format.matches(callOf(api)));
}

export async function read(format: WireFormat, call: WireCall, ...pieces: (Uint8Array | string)[]) {
  const deltas: Delta[] = [];
  const reader = format.readReply(call, (delta) => deltas.push(delta));
  const finished: boolean[] = [];
  for (const piece of pieces) finished.push(await reader.push(Buffer.from(piece)));
  return { ...(await reader.end()), deltas, finished } as {
    reply?: RawReply;
    error?: string;
    deltas: Delta[];
    finished: boolean[];
  };
}

type Scripted = RawReply | { error: string } | { lateError: string };

/** A loopback server made of the formats alone. Each scripted reply comes after three fillers. */
export async function serveFormats(answer: (request: ProgramRequest) => Scripted) {
  const formats = createFormats();
  const requests: ProgramRequest[] = [];
  const sent: JsonObject[] = [];
  const server = createServer(async (request, response) => {
    const call = { url: new URL(request.url, url), body: (await json(request)) as JsonObject };
    const format = formats.find((each) => each.matches(call));
    requests.push(format.readRequest(call));
    sent.push(format.bodyToSend(call, []));
    const scripted = answer(requests.at(-1));
    if ('error' in scripted) {
      response.writeHead(400, { 'content-type': 'application/json' }).end(format.writeError(scripted.error));
      return;
    }
    response.writeHead(200, { 'content-type': format.contentType(call) });
    for (let count = 0; count < 3; count++) response.write(format.filler(call));
    response.end(
      'lateError' in scripted ? format.writeLateError(call, scripted.lateError) : format.writeReply(call, scripted),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { url, requests, sent, close };
}
