/** A stand-in for Bedrock that answers at once. A question "N" gets N replies: N - 1 calls, then an answer. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createHttp2Server, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import type { AddressInfo, Server } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { eventFrame, streamEvents } from '../../test/support/bedrock-replies';

const frames = new Map<number, Buffer>();
const resultText = 'Hipertrofia push/pull/legs';

function replyFrames(number: number): Buffer {
  const call = { name: 'consultar_rutina', input: { rutina_id: 'R002' } };
  const reply = number < 0 ? { text: 'La rutina dura ocho semanas.' } : { calls: [call] };
  const bytes = frames.get(number) ?? Buffer.concat(streamEvents(reply, () => `tooluse_${number}`).map(eventFrame));
  frames.set(number, bytes);
  return bytes;
}

async function answer(
  request: IncomingMessage | Http2ServerRequest,
  response: ServerResponse | Http2ServerResponse,
): Promise<void> {
  const body = (await buffer(request)).toString('latin1');
  // Counting the results' text holds every loop to running the tool and sending its whole history.
  const results = body.split(resultText).length - 1;
  const cycles = Number(/"text":"(\d+)"/.exec(body)?.[1]);
  response.setHeader('content-type', 'application/vnd.amazon.eventstream');
  response.end(replyFrames(results + 1 < cycles ? results : -1));
}

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** The SDK speaks HTTP/2 unless it is told otherwise. */
export async function startInstantServer(): Promise<{ http1: string; http2: string }> {
  return {
    http1: await listen(createServer({ keepAliveTimeout: 600_000 }, answer)),
    http2: await listen(createHttp2Server(answer)),
  };
}
