import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect, everything } from './support';

const overStdio = async () => ({ command: process.execPath, args: [join(everything, 'index.js'), 'stdio'] });

/** Its own HTTP entry listens on every interface, so its server is put behind the SDK's transport on loopback. */
async function overHttp() {
  const reference = await import(pathToFileURL(join(everything, 'server', 'index.js')).href);
  const { server, cleanup } = reference.createServer();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await server.connect(transport);
  const http = createServer((request, response) => void transport.handleRequest(request, response));
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    cleanup(transport.sessionId);
    http.close().closeAllConnections();
  });
  return { url: `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp` };
}

test.for([
  ['stdio', overStdio],
  ['HTTP', overHttp],
] as const)('the reference server works over %s', async ([, start]) => {
  const { list, call } = connect(await start());
  const tools = Object.fromEntries((await list()).map((tool) => [tool.name, tool]));
  expect(tools['get-sum']).toMatchObject({ input: { type: 'object', required: ['a', 'b'] } });
  expect(tools['toggle-simulated-logging']).not.toHaveProperty('effects');
  expect(tools['get-structured-content'].output).toMatchObject({ required: ['temperature', 'conditions', 'humidity'] });
  expect(tools).not.toHaveProperty('simulate-research-query');

  const [echo, sum] = await Promise.all([call('echo', { message: 'año 🏋️' }), call('get-sum', { a: 2, b: 3 })]);
  expect(echo).toMatchObject({ kind: 'done', text: 'Echo: año 🏋️' });
  expect(sum).toMatchObject({ kind: 'done', text: 'The sum of 2 and 3 is 5.' });

  const weather = await call('get-structured-content', { location: 'Chicago' });
  expect(weather).toMatchObject({ structured: { temperature: expect.any(Number) } });
  expect(await call('get-tiny-image', {})).toMatchObject({ images: [expect.stringMatching(/^iVBOR/)] });
  const notes = [
    ['get-resource-reference', { resourceType: 'Blob' }, /\[Left out: the binary resource demo:\S+, .*\d+ bytes\.\]/],
    ['get-resource-reference', { resourceType: 'Text' }, /This is a plaintext resource/],
    ['get-resource-links', { count: 1 }, /\[Link to ".+": demo:\S+\]/],
  ] as const;
  for (const [name, input, note] of notes) {
    expect(await call(name, input)).toMatchObject({ kind: 'done', text: expect.stringMatching(note) });
  }
  expect(await call('get-sum', { a: 'two' })).toMatchObject({
    kind: 'error',
    message: expect.stringMatching(/number/),
  });
});

test("a server gets the agent file's variables, and none of the model's credentials", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'dummy-aws-secret');
  vi.stubEnv('CRM_TOKEN', 'dummy-"crm"-token');
  vi.stubEnv('CRM_REGION', 'south-west');
  const variable = (name: string) => `\${${name}}`;
  const env = { TOKEN: variable('CRM_TOKEN'), REGION: `in ${variable('CRM_REGION')}`, RAW: `$${variable('HOME')}` };
  const outcome = await connect({ ...(await overStdio()), env }).call('get-env');
  const seen = outcome.kind === 'done' && JSON.parse(outcome.text);
  expect(seen).toMatchObject({ TOKEN: '[hidden]', REGION: 'in south-west', RAW: variable('HOME') });
  expect(seen).not.toHaveProperty('AWS_SECRET_ACCESS_KEY');

  await expect(connect({ command: 'x', env: { KEY: variable('AWS_SECRET_ACCESS_KEY') } }).list()).rejects.toThrow(
    /^mcp.env.KEY asks for AWS_SECRET_ACCESS_KEY, which is kept from tools/,
  );
  expect(await connect({ command: 'x', env: { KEY: variable('CRM_UNSET') } }).call('any')).toEqual({
    kind: 'error',
    message: 'mcp.env.KEY needs the variable CRM_UNSET, which is not set. Set it, then start Spotter again.',
  });
});
