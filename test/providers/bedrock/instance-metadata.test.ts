import { createHash, generateKeyPairSync } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { type Machine, startMachine } from './aws-mocks';
import { failureOf, requestFor, setEnv } from './harness';

const role = 'role_arn = arn:aws:iam::111122223333:role/gym';
const fromInstance = `${role}\ncredential_source = Ec2InstanceMetadata`;

/** The SDK's own switch is taken away only once its metadata address is the loopback mock. */
async function unguardedMachine(allowed: () => boolean): Promise<Machine> {
  const machine = await startMachine(allowed);
  expect(process.env.AWS_EC2_METADATA_SERVICE_ENDPOINT).toBe(machine.mockUrl);
  setEnv({ AWS_EC2_METADATA_DISABLED: undefined });
  return machine;
}

describe('instance metadata is asked only while it is turned on', () => {
  test.each([
    ['no profile', '', 'INSTANCEKEY'],
    ['a profile with no credentials', '[default]\noutput = json', 'INSTANCEKEY'],
    ['a role from the instance', `[default]\n${fromInstance}`, 'ROLEKEY'],
    [
      'a role from such a role',
      `[default]\n${role}\nsource_profile = base\n[profile base]\n${fromInstance}`,
      'ROLEKEY',
    ],
  ])('%s', async (_, config, key) => {
    let allowed = false;
    const { server, provider, call, write, hits, signer } = await unguardedMachine(() => allowed);
    const environment = { ...process.env };
    const refusal = {
      kind: 'no_credentials',
      message: expect.stringMatching(/spotter\.bedrock\.instanceMetadata.*SPOTTER_INSTANCE_METADATA=true/),
    };
    write('config', config);
    expect(await provider.obstacle(requestFor().model)).toMatchObject(refusal);
    expect(failureOf(await call())).toMatchObject(refusal);
    expect(hits).toEqual([]);

    allowed = true;
    server.reply({ text: 'Fine.' });
    expect(await call()).toHaveProperty('reply');
    expect(signer()).toBe(key);
    expect(hits).toContain('/latest/meta-data/iam/security-credentials/gym');

    allowed = false;
    expect(failureOf(await call())).toMatchObject(refusal);
    expect({ ...process.env }).toEqual(environment);
  });

  test('a missing region', async () => {
    let allowed = false;
    const { server, call, hits } = await unguardedMachine(() => allowed);
    setEnv({ AWS_REGION: undefined, AWS_ACCESS_KEY_ID: 'ENVKEY', AWS_SECRET_ACCESS_KEY: 'dummy-secret' });
    expect(failureOf(await call()).kind).toBe('no_region');
    expect(hits).toEqual([]);
    allowed = true;
    server.reply({ text: 'Fine.' });
    await call();
    expect(server.requests[0]?.headers.authorization).toContain('/eu-south-2/bedrock/');
  });
});

describe("the SDK's other ways to instance metadata stay shut", () => {
  test('defaults_mode = auto, in the Bedrock and STS clients', async () => {
    const { server, call, write, hits } = await unguardedMachine(() => false);
    write('credentials', '[base]\naws_access_key_id = BASEKEY\naws_secret_access_key = dummy-secret');
    write('config', `[default]\ndefaults_mode = auto\n${role}\nsource_profile = base`);
    server.reply({ text: 'Fine.' });
    expect(await call()).toHaveProperty('reply');
    expect(hits).toEqual(['/']);
  });

  test.each([
    ['a failing credential_process', '[default]\ncredential_process = exit 1'],
    ['a role with no source', `[default]\n${role}`],
    ['profiles in a circle', `[default]\n${role}\nsource_profile = a\n[profile a]\n${role}\nsource_profile = default`],
  ])('falling through from %s', async (_, config) => {
    const { call, write, hits } = await unguardedMachine(() => false);
    write('config', config);
    expect(failureOf(await call()).kind).toBe('no_credentials');
    expect(hits).toEqual([]);
  });

  test('renewing an "aws login" session when only the agent file has a region', async () => {
    const { call, write, hits } = await unguardedMachine(() => false);
    const session = 'arn:aws:iam::111122223333:user/coach';
    const keys = { accessKeyId: 'LOGINKEY', secretAccessKey: 'dummy-secret', sessionToken: 'dummy-token' };
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    setEnv({ AWS_REGION: undefined });
    write('config', `[default]\nlogin_session = ${session}`);
    write(
      `login/${createHash('sha256').update(session).digest('hex')}.json`,
      JSON.stringify({
        accessToken: { ...keys, accountId: '111122223333', expiresAt: '2020-01-01T00:00:00Z' },
        clientId: 'dummy-client',
        refreshToken: 'dummy-refresh-token',
        dpopKey: privateKey.export({ type: 'sec1', format: 'pem' }),
      }),
    );
    expect(failureOf(await call(requestFor({ region: 'us-east-1' })))).toMatchObject({
      kind: 'expired_login',
      message: expect.stringContaining('"aws login --profile default"'),
    });
    expect(hits).toEqual(['/v1/token']);
  });
});
