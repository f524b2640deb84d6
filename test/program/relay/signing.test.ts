import { expect, onTestFinished, test, vi } from 'vitest';
import { http1Handler, programs, startRelay } from './harness';
import { awsKeys, startService } from './stand-in';

const asFile = (variables) =>
  Object.entries(variables)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');

function swapping(call, pass) {
  call.swapResults([{ toolUseId: 'a', text: 'new', result: { toolUseId: 'a', content: [{ text: 'recorded' }] } }]);
  pass(call);
}

test.for([
  ['HTTP/2', true, ''],
  ['HTTP/1.1', false, http1Handler],
])('a call that comes by the variable is signed again, on %s', async ([, isHttp2, handler]) => {
  const service = await startService({ isHttp2 });
  const env = { ...awsKeys, AWS_SESSION_TOKEN: 'dummy-token', AWS_ENDPOINT_URL_BEDROCK_RUNTIME: `${service.url}/in` };
  const relay = await startRelay({ env, isHooked: false });
  expect(await relay.node(programs.converse(handler))).toEqual(['From the service']);
  const [{ url, headers }] = service.requests;
  expect([url, headers[':authority'] ?? headers.host]).toEqual([
    '/in/model/us.model-v1%3A0/converse-stream',
    service.host,
  ]);
  expect(headers.authorization).toMatch(/eu-west-1\/bedrock.*x-amz-security-token/);
});

const profile = `[work]\naws_access_key_id=${awsKeys.AWS_ACCESS_KEY_ID}\naws_secret_access_key=${awsKeys.AWS_SECRET_ACCESS_KEY}`;

test.for([
  ['its .env', { files: { '.env': asFile(awsKeys) } }],
  ['the AWS files', { files: { keys: profile }, env: { AWS_SHARED_CREDENTIALS_FILE: 'keys' } }],
])('a changed body is signed with the same key, from %s', async ([, options]) => {
  const [service, relay] = [await startService({ isHttp2: true }), await startRelay({ ...options, onCall: swapping })];
  expect(await relay.node(programs.converse(`endpoint: '${service.url}'`), awsKeys)).toEqual(['From the service']);
  expect(String(service.requests[0].bytes)).toContain('recorded');
});

test('a signature that grew old during a stop is made again', async () => {
  const service = await startService({ isHttp2: true });
  onTestFinished(() => void vi.useRealTimers());
  const onCall = (call, pass) => {
    vi.setSystemTime('2099-01-01T12:00:00Z');
    pass(call);
  };
  const relay = await startRelay({ env: awsKeys, onCall });
  expect(await relay.node(programs.converse(`endpoint: '${service.url}'`))).toEqual(['From the service']);
  expect(service.requests[0].headers['x-amz-date']).toBe('20990101T120000Z');
});

test("a signature with a case's time is made again", async () => {
  const [service, relay] = [await startService({ isHttp2: true }), await startRelay({ env: awsKeys })];
  const held = `endpoint: '${service.url}', systemClockOffset: Date.parse('2020-03-01') - Date.now()`;
  expect(await relay.node(programs.converse(held))).toEqual(['From the service']);
  expect(service.requests[0].headers['x-amz-date']).not.toMatch(/^2020/);
});

test("a program's temporary key is replaced by the profile's, as with SSO, and that is said", async () => {
  const service = await startService({ isHttp2: true });
  const own = { ...awsKeys, AWS_ACCESS_KEY_ID: 'ASIADUMMYACCESSKEYID', AWS_SESSION_TOKEN: 'token-of-spotter' };
  for (const [name, value] of Object.entries(own)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const notices = [];
  const relay = await startRelay({ onCall: swapping, onNotice: (notice) => notices.push(notice) });
  const theirs = { ...awsKeys, AWS_ACCESS_KEY_ID: 'ASIAOFTHEPROGRAM', AWS_SESSION_TOKEN: 'token-of-the-program' };
  expect(await relay.node(programs.converse(`endpoint: '${service.url}'`), theirs)).toEqual(['From the service']);
  expect(service.requests[0].headers['x-amz-security-token']).toBe('token-of-spotter');
  expect(notices).toEqual([{ code: 'other_aws_key', profile: 'default' }]);
});

test('another lasting key is never used', async () => {
  const service = await startService({ isHttp2: true });
  const relay = await startRelay({ env: { ...awsKeys, AWS_ACCESS_KEY_ID: 'ANOTHERKEYID' }, onCall: swapping });
  await expect(relay.node(programs.converse(`endpoint: '${service.url}'`), awsKeys)).rejects.toThrow(
    'signs with no other',
  );
  expect(relay.outcomes).toEqual([{ refusal: expect.stringContaining('Set AWS_ACCESS_KEY_ID') }]);
  expect(service.connections).toBe(0);
});

test('a bearer token needs no signature', async () => {
  const service = await startService({ isHttp2: true });
  const env = { AWS_BEARER_TOKEN_BEDROCK: 'dummy', AWS_REGION: 'eu-west-1', AWS_ENDPOINT_URL: service.url };
  const relay = await startRelay({ env, isHooked: false, onCall: swapping });
  expect(await relay.node(programs.converse())).toEqual(['From the service']);
  expect(service.requests[0].headers.authorization).toBe('Bearer dummy');
});

test('the stand-in refuses a wrong signature', async () => {
  const [service, relay] = [await startService({ isHttp2: true }), await startRelay()];
  const wrong = { ...awsKeys, AWS_SECRET_ACCESS_KEY: 'wrong' };
  await expect(relay.node(programs.converse(`endpoint: '${service.url}'`), wrong)).rejects.toThrow('InvalidSignature');
  expect(relay.outcomes[0]).toMatchObject({ failure: { kind: 'bad_credentials' } });
});
