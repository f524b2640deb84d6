import { beforeEach, expect, test } from 'vitest';
import { type ProxySettings, proxyFor } from '../../../src/providers/bedrock/aws/proxy';
import { inAnHour, startMachine } from './aws-mocks';
import { failureOf, requestFor, setEnv, startHarness } from './harness';
import { startProxy } from './loopback-proxy';

const remote = 'https://bedrock.aws.invalid';
const [a, b] = ['http://a.invalid:3128', 'http://b.invalid:3128'];

beforeEach(() => setEnv({ NO_PROXY: undefined, no_proxy: undefined }));

test.each<[string, ProxySettings, NodeJS.ProcessEnv, string | undefined]>([
  [remote, {}, {}, undefined],
  [remote, { url: a }, { HTTPS_PROXY: b }, a],
  [remote, { url: ' ' }, { HTTPS_PROXY: b, HTTP_PROXY: a }, b],
  [remote, {}, { https_proxy: 'a.invalid:3128', HTTPS_PROXY: b }, a],
  ['http://bedrock.aws.invalid', {}, { HTTPS_PROXY: b, http_proxy: a }, a],
  [remote, {}, { HTTPS_PROXY: a, no_proxy: 'x.invalid, .AWS.invalid' }, undefined],
  [remote, {}, { HTTPS_PROXY: a, NO_PROXY: 'ws.invalid,aws.invalid:8443,' }, a],
  [remote, { noProxy: ['*.aws.invalid:443'] }, { HTTPS_PROXY: a }, undefined],
  [remote, { url: a, noProxy: [] }, { NO_PROXY: '*' }, undefined],
  [remote, { url: a, noProxy: ['x.invalid'] }, { NO_PROXY: '*' }, a],
  ['http://localhost:1', {}, { HTTP_PROXY: a }, undefined],
  ['https://[::1]', {}, { HTTPS_PROXY: 'socks5://a.invalid' }, undefined],
  ['https://127.0.0.1.aws.invalid', {}, { HTTPS_PROXY: a }, a],
])('the proxy for %s with %j and %j is %s', (target, settings, env, origin) => {
  expect(proxyFor(new URL(target), settings, env)?.origin).toBe(origin);
});

test('calls share one connection to the proxy, and follow a change of the settings', async () => {
  const { server, call, proxySettings } = await startHarness();
  const proxy = await startProxy([server.url], 'coach:dummy/p@ss');
  const proxiedAfterCall = async (): Promise<number> => {
    server.reply({ text: 'Fine.' });
    expect(await call()).toHaveProperty('reply');
    return proxy.requests.length;
  };
  const url = `http://coach:dummy%2Fp%40ss@${proxy.host}`;
  setEnv({ http_proxy: url });
  expect(await proxiedAfterCall()).toBe(0);
  proxySettings.url = url;
  expect(await proxiedAfterCall()).toBe(1);
  expect(await proxiedAfterCall()).toBe(2);
  expect(proxy.connections).toBe(1);
  proxySettings.noProxy = ['127.0.0.1'];
  expect(await proxiedAfterCall()).toBe(2);
});

test('an https endpoint gets a tunnel with TLS in it, once the proxy accepts the login', async () => {
  const { server, call, proxySettings } = await startHarness();
  const proxy = await startProxy([], 'coach:dummy-password');
  setEnv({ AWS_ENDPOINT_URL_BEDROCK_RUNTIME: server.url.replace('http', 'https') });
  proxySettings.url = `http://coach:wrong-password@${proxy.host}`;
  const refusal = failureOf(await call());
  expect(refusal).toMatchObject({ kind: 'unreachable', retries: 0 });
  expect(refusal.message).toContain(`The proxy http://${proxy.host} does not accept`);
  expect(refusal.message).not.toContain('wrong-password');

  proxySettings.url = `http://coach:dummy-password@${proxy.host}`;
  expect(failureOf(await call()).message).toContain(`could not be reached through the proxy http://${proxy.host}`);
  expect(proxy.requests).toEqual(Array(2).fill(`CONNECT ${new URL(server.url).host}`));
  const tlsHandshake = 0x16;
  expect(proxy.tunnelled.map((bytes) => bytes[0])).toEqual([tlsHandshake]);
});

test('SSO and STS go through the proxy too, and its refusal is not taken for an expired login', async () => {
  const { server, call, proxySettings, mockUrl, write, writeSsoToken, signer } = await startMachine();
  const proxy = await startProxy([server.url, mockUrl], 'coach:dummy-password');
  const sso = 'sso_session = gym\nsso_account_id = 111122223333\nsso_role_name = Coach';
  const role = 'role_arn = arn:aws:iam::111122223333:role/Coach\nsource_profile = work';
  const session = 'sso_start_url = https://gym.invalid/start\nsso_region = us-east-1';
  write('config', `[default]\n${role}\n[profile work]\n${sso}\n[sso-session gym]\n${session}\n`);
  writeSsoToken('gym', inAnHour());
  proxySettings.url = proxy.host;
  expect(failureOf(await call()).message).toContain('asks for a user name and password');

  proxy.requests.length = 0;
  proxySettings.url = `http://coach:dummy-password@${proxy.host}`;
  server.reply({ text: 'Fine.' });
  expect(await call()).toHaveProperty('reply');
  expect(signer()).toBe('ROLEKEY');
  expect(proxy.requests).toEqual([
    expect.stringContaining(`GET ${mockUrl}/federation/credentials`),
    `POST ${mockUrl}/`,
    expect.stringContaining(`POST ${server.url}/model/`),
  ]);
});

test.each(['dummy-password', 'pw1'])("the password %s is hidden where the proxy's error repeats it", async (word) => {
  const { call, proxySettings } = await startHarness();
  const proxy = await startProxy([], `coach:${word}`);
  proxySettings.url = `http://coach:${word}@${proxy.host}`;
  const { message } = failureOf(await call());
  expect(message).toContain('Not allowed for coach:[hidden] (Basic [hidden])');
  expect(message).not.toContain(word);
});

test.each(['socks5://coach:dummy@127.0.0.1', 'http://coach:dummy#@127.0.0.1', 'http://127.0.0.1:1/dummy@127.0.0.1'])(
  'the unusable proxy %s is an obstacle, is not quoted, and is not gone round',
  async (url) => {
    const { server, provider, call, proxySettings } = await startHarness();
    proxySettings.url = url;
    const failure = failureOf(await call());
    expect(failure.message).toContain('The proxy in the setting http.proxy is not an http or https URL');
    expect(failure.message).not.toContain('dummy');
    expect(await provider.obstacle(requestFor().model)).toEqual(failure);
    expect(server.requests).toEqual([]);
  },
);
