/** The entry of relay.js. */
import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createFormats } from '../../providers/formats/formats';
import { errorHead, RelayedCall } from './call';
import { endToEnd, header, headerRecord } from './headers';
import { type Incoming, listen, type Outgoing } from './listener';
import { ProgramResponse } from './program-response';
import type { Relay, RelayOptions } from './relay-types';
import { readBody } from './request-body';
import { destinationOf } from './service/destination';
import { type Received, Sender } from './service/sender';
import { readSettings } from './variables/settings';
import { variablesFor } from './variables/variables';

export async function openRelay(options: RelayOptions): Promise<Relay> {
  const settings = await readSettings(options.folder, options.environment);
  const formats = createFormats();
  const prefix = `/${randomBytes(16).toString('hex')}`;
  const listener = await listen((request, outgoing) => {
    const response = new ProgramResponse(outgoing);
    serve(request, outgoing, response).catch(() => response.drop());
  });
  const address = new URL(`http://${listener.host}${prefix}`);
  const sender = new Sender(options, settings, address);

  async function serve(request: Incoming, outgoing: Outgoing, response: ProgramResponse): Promise<void> {
    const { url = '', method = 'GET' } = request;
    const headers = endToEnd(request.rawHeaders);
    const destination = beginsWith(url, prefix) && destinationOf(url.slice(prefix.length), headers, settings);
    if (!destination) return response.end({ status: 403, headers: [] }, Buffer.alloc(0));

    const host = String(request.headers[':authority'] ?? request.headers.host ?? address.host);
    const bytes = await buffer(request);
    const isHttp2 = request.httpVersionMajor === 2;
    const received = { method, destination, host, headers, bytes, isHttp2, arrival: Date.now() };
    const body = method === 'POST' ? await readBody(bytes, header(headers, 'content-encoding')) : undefined;
    const wire = body && { url: destination.url, body: body.json };
    const format = wire && formats.find((each) => each.matches(wire));
    if (response.signal.aborted) return;
    if (format)
      options.onCall(new RelayedCall({ format, wire, received, body, response, sender, secrets: options.secrets }));
    else await passUnrecorded(received, outgoing, response);
  }

  async function passUnrecorded(received: Received, outgoing: Outgoing, response: ProgramResponse): Promise<void> {
    const reply = await sender.send(received, { isRead: false, signal: response.signal });
    if ('refusal' in reply) {
      // AWS's SDKs read the first message, and the others the second.
      const error = { message: reply.refusal, error: { type: 'invalid_request_error', message: reply.refusal } };
      return response.end(errorHead, Buffer.from(JSON.stringify(error)));
    }
    await pipeline(reply.body, (outgoing as ServerResponse).writeHead(reply.status, headerRecord(reply.headers)));
  }

  return {
    variables: variablesFor(address.href, options, settings),
    async close() {
      sender.close();
      await listener.close();
    },
  };
}

/** Takes the same time however much of the secret is right. */
function beginsWith(path: string, prefix: string): boolean {
  const [given, expected] = [Buffer.from(path).subarray(0, prefix.length), Buffer.from(prefix)];
  return given.length === expected.length && timingSafeEqual(given, expected);
}
