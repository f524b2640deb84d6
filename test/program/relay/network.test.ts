import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { startProxy } from '../../providers/bedrock/loopback-proxy';
import { scratchFolder } from '../../support/files';
import { http1Handler, programs, question, startRelay } from './harness';
import { awsKeys, startService } from './stand-in';

const versions = [
  ['HTTP/2', true, ''],
  ['HTTP/1.1', false, http1Handler],
];

async function startSecureService(isHttp2: boolean, skip) {
  const cwd = scratchFolder();
  const args =
    'req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  if (spawnSync('openssl', args.split(' '), { cwd }).error) skip('openssl makes the certificate, and is not installed');
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(cwd, name)));
  return { service: await startService({ isHttp2, certificate: { key, cert } }), authority: join(cwd, 'cert') };
}

/** A proxy whose every tunnel leads to this service. */
async function startTunnel(service) {
  const asked = [];
  const server = createServer().on('connect', ({ url, headers }, socket) => {
    asked.push([url, headers['proxy-authorization']]);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(Number(new URL(service.url).port), '127.0.0.1'), socket, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { asked, url: `http://me:word@127.0.0.1:${server.address().port}` };
}

test.for(versions)(
  "on %s, a certificate is trusted only by the program's CA file",
  async ([, isHttp2, handler], { skip }) => {
    const { service, authority } = await startSecureService(isHttp2, skip);
    const program = programs.converse(`endpoint: '${service.url}', maxAttempts: 1, ${handler}`);
    const [trusting, other] = [await startRelay({ env: { AWS_CA_BUNDLE: authority } }), await startRelay()];
    expect(await trusting.node(program + program, awsKeys)).toEqual(Array(2).fill('From the service'));
    expect(service.connections).toBe(1);
    await expect(other.node(program, awsKeys)).rejects.toThrow();
    expect(other.outcomes).toMatchObject([{ failure: { message: expect.stringContaining('SSL_CERT_FILE') } }]);
  },
);

test.for(versions)("on %s, a call goes through the user's proxy", async ([, isHttp2, handler], { skip }) => {
  const { service, authority } = await startSecureService(isHttp2, skip);
  const { asked, url } = await startTunnel(service);
  const relay = await startRelay({ env: { SSL_CERT_FILE: authority }, proxy: () => ({ url }) });
  expect(await relay.node(programs.converse(`endpoint: '${service.url}', ${handler}`), awsKeys)).toEqual([
    'From the service',
  ]);
  expect(asked).toEqual([[service.host, `Basic ${btoa('me:word')}`]]);
});

test("a proxy's refusal is named, and NO_PROXY is obeyed", async () => {
  const service = await startService();
  const proxy = await startProxy([service.url], 'me:word');
  const options = { proxy: () => ({ url: proxy.host }) };
  const [refused, direct] = [
    await startRelay(options),
    await startRelay({ ...options, env: { NO_PROXY: '127.0.0.1' } }),
  ];
  await expect(refused.post(`${service.url}/chat/completions`, question)).rejects.toThrow('fetch failed');
  expect(refused.outcomes).toMatchObject([{ failure: { message: expect.stringContaining('asks for a user name') } }]);
  expect((await direct.post(`${service.url}/chat/completions`, question)).status).toBe(200);
  expect(proxy.requests).toHaveLength(1);
});
