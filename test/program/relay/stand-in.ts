/** A loopback stand-in for three model APIs, in one version of HTTP. It checks AWS signatures with code of its own. */
import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { converseBody, eventFrame, streamEvents } from '../../support/bedrock-replies';
import { frame, streamChunks } from '../../support/openai-replies';

export const awsKeys = {
  AWS_ACCESS_KEY_ID: 'DUMMYACCESSKEYID',
  AWS_SECRET_ACCESS_KEY: 'dummy-secret-access-key',
  AWS_REGION: 'eu-west-1',
};
const text = 'From the service';
const newId = () => 'id';
export const chatFrames = [...streamChunks({ text }, newId).map(frame), 'data: [DONE]\n\n'];
export const chatBody = JSON.stringify({
  id: 'chat_1',
  choices: [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content: text } }],
});
const messagesBody = JSON.stringify({
  id: 'msg_1',
  type: 'message',
  role: 'assistant',
  content: [{ type: 'text', text }],
  stop_reason: 'end_turn',
  usage: { input_tokens: 1, output_tokens: 1 },
});

const sha256 = (data) => createHash('sha256').update(data).digest('hex');
const hmac = (key, data) => createHmac('sha256', key).update(data).digest();

function isSignedRight({ method, url, headers, bytes }) {
  const [, scope, names, signature] =
    /Credential=(?:ASIA)?DUMMYACCESSKEYID\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization) ??
    [];
  if (!scope || !/host|:authority/.test(names)) return false;
  const [path, query = ''] = url.split('?');
  const lines = names.split(';').map((name) => `${name}:${headers[name]}\n`);
  const canonical = [method, path.replaceAll('%', '%25'), query, lines.join(''), names, sha256(bytes)].join('\n');
  const key = scope.split('/').reduce(hmac, `AWS4${awsKeys.AWS_SECRET_ACCESS_KEY}`);
  const signed = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n');
  return hmac(key, signed).toString('hex') === signature;
}

function answer(request, response) {
  const send = (type, body) => response.writeHead(200, { 'content-type': type, 'x-request-id': 'req_1' }).end(body);
  const [path] = request.url.split('?');
  if (path.includes('/converse')) {
    if (!isSignedRight(request) && !request.headers.authorization?.startsWith('Bearer '))
      return response.writeHead(403, { 'x-amzn-errortype': 'InvalidSignatureException' }).end('{"message":"Wrong"}');
    if (path.endsWith('/converse')) return send('application/json', JSON.stringify(converseBody({ text }, newId)));
    return send('application/vnd.amazon.eventstream', Buffer.concat(streamEvents({ text }, newId).map(eventFrame)));
  }
  if (path.endsWith('/v1/messages')) return send('application/json', messagesBody);
  if (!path.endsWith('/chat/completions')) return send('application/json', '{"other":true}');
  return /"stream": ?true/.test(request.bytes)
    ? send('text/event-stream', chatFrames.join(''))
    : send('application/json', chatBody);
}

/** `next` takes a function for each request that is to be answered in another way. */
export async function startService({ isHttp2 = false, certificate = undefined } = {}) {
  const service = { url: '', host: '', requests: [], next: [], connections: 0 };
  const serve = async (incoming, response) => {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, bytes: await buffer(incoming), closed: once(response, 'close') };
    service.requests.push(request);
    (service.next.shift() ?? ((_) => answer(request, response)))(response, request);
  };
  const [plain, secure] = isHttp2
    ? [http2.createServer, http2.createSecureServer]
    : [http.createServer, https.createServer];
  const server = certificate ? secure(certificate, serve) : plain(serve);
  const sockets = [];
  server.on('connection', (socket) => {
    service.connections = sockets.push(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const hangUp = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    server.close();
    hangUp();
  });
  const host = `127.0.0.1:${server.address().port}`;
  return Object.assign(service, { host, url: `${certificate ? 'https' : 'http'}://${host}`, hangUp });
}
