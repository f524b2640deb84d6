import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { configuredEndpoint } from '../../../src/providers/bedrock/aws/endpoint';
import { inAnHour, type Machine, startMachine } from './aws-mocks';
import { failureOf, requestFor, setEnv } from './harness';

const keysOf = (profile: string, key: string): string =>
  `[${profile}]\naws_access_key_id = ${key}\naws_secret_access_key = dummy-secret\n`;
const ssoConfig = `[profile work]
sso_session = gym
sso_account_id = 111122223333
sso_role_name = Coach
[sso-session gym]
sso_start_url = https://gym.invalid/start
sso_region = us-east-1
`;

async function signerOfCall({ server, call, signer }: Machine, profile?: string): Promise<string | undefined> {
  server.reply({ text: 'Fine.' });
  expect(await call(requestFor({ profile }))).toHaveProperty('reply');
  return signer();
}

/** Makes a Node script the default profile's credential_process. */
function useHelper({ write, home }: Machine, script: string): void {
  write('helper.cjs', script);
  const command = `"${process.execPath}" "${join(home, '.aws', 'helper.cjs')}" --password=dummy-password`;
  write('config', `[default]\ncredential_process = ${command}\n`);
}

describe('the chain', () => {
  test('takes model.profile, then AWS_PROFILE, then keys in the environment, then the default profile', async () => {
    const machine = await startMachine();
    machine.write('credentials', keysOf('default', 'DEFAULTKEY') + keysOf('a', 'AKEY') + keysOf('b', 'BKEY'));
    expect(await signerOfCall(machine)).toBe('DEFAULTKEY');
    setEnv({ AWS_ACCESS_KEY_ID: 'ENVKEY', AWS_SECRET_ACCESS_KEY: 'dummy-secret' });
    expect(await signerOfCall(machine)).toBe('ENVKEY');
    setEnv({ AWS_PROFILE: 'a' });
    expect(await signerOfCall(machine)).toBe('AKEY');
    expect(await signerOfCall(machine, 'b')).toBe('BKEY');
    expect(machine.server.connections).toBe(1);
  });

  test('puts an API key first, and ignores an empty one', async () => {
    const machine = await startMachine();
    machine.write('credentials', keysOf('default', 'DEFAULTKEY'));
    setEnv({ AWS_BEARER_TOKEN_BEDROCK: 'dummy-api-key\n' });
    await signerOfCall(machine);
    expect(machine.server.requests[0]?.headers.authorization).toBe('Bearer dummy-api-key');
    setEnv({ AWS_BEARER_TOKEN_BEDROCK: '' });
    expect(await signerOfCall(machine)).toBe('DEFAULTKEY');
  });

  test('assumes a role once for many calls', async () => {
    const machine = await startMachine();
    machine.write('credentials', keysOf('base', 'BASEKEY'));
    machine.write('config', '[default]\nrole_arn = arn:aws:iam::111122223333:role/gym\nsource_profile = base\n');
    expect([await signerOfCall(machine), await signerOfCall(machine)]).toEqual(['ROLEKEY', 'ROLEKEY']);
    expect(machine.hits).toEqual(['/']);
  });

  test('reads a container endpoint, and a web identity before it', async () => {
    const machine = await startMachine();
    setEnv({ AWS_CONTAINER_CREDENTIALS_FULL_URI: `${machine.mockUrl}/container` });
    expect(await signerOfCall(machine)).toBe('CONTAINERKEY');
    machine.write('token', 'dummy-web-token');
    setEnv({
      AWS_WEB_IDENTITY_TOKEN_FILE: join(machine.home, '.aws', 'token'),
      AWS_ROLE_ARN: 'arn:aws:iam::111122223333:role/gym',
    });
    expect(await signerOfCall(machine)).toBe('ROLEKEY');
  });

  test('names the profiles that exist when the one asked for does not', async () => {
    const { write, call } = await startMachine();
    write('config', ssoConfig);
    expect(failureOf(await call(requestFor({ profile: 'wrok' })))).toEqual({
      kind: 'no_credentials',
      message:
        'There is no AWS profile named "wrok". Create it with "aws configure --profile wrok", or set model.profile or AWS_PROFILE to one of: work.',
      retries: 0,
    });
    expect(failureOf(await call(requestFor({ profile: 'a;b' }))).message).toContain('"aws configure --profile NAME"');
  });
});

describe('with no restart', () => {
  test('keys that were missing, then replaced, work on the next call', async () => {
    const machine = await startMachine();
    expect(failureOf(await machine.call())).toMatchObject({
      kind: 'no_credentials',
      message: expect.stringContaining('Run "aws configure"'),
    });
    machine.write('credentials', keysOf('default', 'FIRSTKEY'));
    expect(await signerOfCall(machine)).toBe('FIRSTKEY');
    machine.write('credentials', keysOf('default', 'SECONDKEY'));
    expect(await signerOfCall(machine)).toBe('SECONDKEY');
  });

  test('an SSO login that was missing, then expired, works once it is renewed', async () => {
    const machine = await startMachine();
    const expired = {
      kind: 'expired_login',
      message:
        'The login for the AWS profile "work" is missing or has expired. Run "aws sso login --profile work", then retry.',
      retries: 0,
    };
    machine.write('config', ssoConfig);
    expect(failureOf(await machine.call(requestFor({ profile: 'work' })))).toEqual(expired);
    machine.writeSsoToken('gym', '2020-01-01T00:00:00Z');
    expect(failureOf(await machine.call(requestFor({ profile: 'work' })))).toEqual(expired);
    machine.writeSsoToken('gym', inAnHour());
    expect(await signerOfCall(machine, 'work')).toBe('SSOKEY');
  });

  test('a credential_process runs once, and again after its keys are refused', async () => {
    const machine = await startMachine();
    useHelper(
      machine,
      `const fs = require('node:fs');
       fs.appendFileSync(__dirname + '/runs', 'X');
       const AccessKeyId = fs.readFileSync(__dirname + '/runs', 'utf8');
       console.log(JSON.stringify({ Version: 1, AccessKeyId, SecretAccessKey: 'dummy-secret' }));`,
    );
    expect([await signerOfCall(machine), await signerOfCall(machine)]).toEqual(['X', 'X']);
    machine.server.reply({ error: { status: 403, name: 'ExpiredTokenException', message: 'The token is expired' } });
    expect(failureOf(await machine.call()).kind).toBe('expired_login');
    expect(await signerOfCall(machine)).toBe('XX');
    expect(readFileSync(join(machine.home, '.aws', 'runs'), 'utf8')).toBe('XX');
  });
});

describe('a source that goes wrong', () => {
  test('a failing credential_process is named, without its command line or output', async () => {
    const machine = await startMachine();
    useHelper(machine, "console.error('dummy-leaked-secret'); process.exit(1);");
    expect(failureOf(await machine.call()).message).toBe(
      'The credential_process of the AWS profile "default" failed. Run its command in a terminal to see why, and sign in again if it asks.',
    );
  });

  test('a source that hangs is given up on, by obstacle, the idle timer and Stop alike', async () => {
    const machine = await startMachine();
    useHelper(machine, "setInterval(() => require('node:fs').existsSync(__filename) || process.exit(), 50);");
    const request = requestFor({ idleSeconds: 0.2 });
    const stalled = { kind: 'stalled', message: expect.stringContaining('credentials did not come'), retries: 0 };
    expect(await machine.provider.obstacle(request.model)).toEqual(stalled);
    expect(failureOf(await machine.call(request))).toEqual(stalled);
    expect(await machine.call(requestFor(), AbortSignal.timeout(50))).toEqual({ cancelled: true });
    expect(machine.server.connections).toBe(0);
  });

  test('an SSO service that cannot be reached is not taken for an expired login', async () => {
    const { server, write, writeSsoToken, call } = await startMachine();
    await server.close();
    setEnv({ AWS_ENDPOINT_URL_SSO: server.url });
    write('config', ssoConfig);
    writeSsoToken('gym', inAnHour());
    expect(failureOf(await call(requestFor({ profile: 'work' })))).toMatchObject({
      kind: 'unreachable',
      message: expect.stringContaining('to get credentials from the AWS profile "work"'),
    });
  });
});

describe('the region', () => {
  test('comes from the agent file, then the environment, then the profile', async () => {
    const { server, write, call } = await startMachine();
    write('credentials', keysOf('default', 'DEFAULTKEY'));
    server.reply({ text: 'a' }, { text: 'b' }, { text: 'c' });
    await call(requestFor({ region: 'us-gov-west-1' }));
    await call();
    setEnv({ AWS_REGION: undefined });
    expect(failureOf(await call())).toMatchObject({
      kind: 'no_region',
      message: expect.stringContaining('model.region'),
    });
    write('config', '[default]\nregion = eu-west-3\n');
    await call();
    const regions = server.requests.map(({ headers }) => headers.authorization?.split('/')[2]);
    expect(regions).toEqual(['us-gov-west-1', 'us-east-1', 'eu-west-3']);
  });

  test.each(['other.invalid/', 'us-east-1.other.invalid#', 'a@other.invalid', 's3-us-west-2', '*', 'us-east-1\n'])(
    'cannot be %j',
    async (region) => {
      const { server, write, call } = await startMachine();
      write('credentials', keysOf('default', 'DEFAULTKEY'));
      expect(failureOf(await call(requestFor({ region }))).kind).toBe('no_region');
      expect(server.connections).toBe(0);
    },
  );
});

test('the endpoint comes from the environment, then from the profile that signs', () => {
  const profiles = {
    default: { endpoint_url: 'http://default.invalid' },
    plain: {},
    work: { services: 'private', endpoint_url: 'http://work.invalid' },
    'services.private': { 'bedrock_runtime.endpoint_url': 'http://private.invalid' },
  };
  const general = { AWS_ENDPOINT_URL: 'http://general.invalid' };
  expect([
    configuredEndpoint('work', profiles, { ...general, AWS_ENDPOINT_URL_BEDROCK_RUNTIME: 'http://own.invalid' }),
    configuredEndpoint('work', profiles, general),
    configuredEndpoint('work', profiles, {}),
    configuredEndpoint('default', profiles, {}),
    configuredEndpoint('plain', profiles, {}),
    configuredEndpoint('work', profiles, { AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: 'true' }),
  ]).toEqual([
    ...['own', 'general', 'private', 'default'].map((host) => `http://${host}.invalid`),
    undefined,
    undefined,
  ]);
  expect(() => configuredEndpoint('plain', profiles, { AWS_ENDPOINT_URL: 'localhost:4566' })).toThrow(
    'AWS_ENDPOINT_URL is not an http or https URL.',
  );
});

test('obstacle says what is missing, and sends nothing to the model', async () => {
  const { provider, server, write } = await startMachine();
  expect(await provider.obstacle({ provider: 'bedrock' })).toMatchObject({ kind: 'wrong_model' });
  expect(await provider.obstacle(requestFor().model)).toMatchObject({ kind: 'no_credentials' });
  write('credentials', keysOf('default', 'DEFAULTKEY'));
  expect(await provider.obstacle(requestFor().model)).toBeUndefined();
  expect(server.connections).toBe(0);
});

test('the profiles of both files are listed once each, as they are now, and nothing is asked of AWS', async () => {
  const { provider, write, hits } = await startMachine();
  expect(await provider.listProfiles()).toEqual([]);
  write('config', `${ssoConfig}[services local]\nsts =\n  endpoint_url = http://127.0.0.1\n`);
  write('credentials', keysOf('home', 'A') + keysOf('work', 'B') + keysOf('default', 'C'));
  expect(await provider.listProfiles()).toEqual(['default', 'work', 'home']);
  expect(hits).toEqual([]);
});
