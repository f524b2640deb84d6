import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scratchFolder } from '../../support/files';
import { type Harness, setEnv, startHarness } from './harness';

export const inAnHour = (): string => new Date(Date.now() + 3_600_000).toISOString();

export interface Machine extends Harness {
  home: string;
  /** The paths asked of the mock that plays STS, SSO, sign-in, the container endpoint and instance metadata. */
  hits: string[];
  mockUrl: string;
  /** Writes a file under ~/.aws. */
  write(file: string, text: string): void;
  writeSsoToken(session: string, expiresAt: string): void;
  /** The access key that signed the last request. */
  signer(): string | undefined;
}

/** A computer with no credentials, on which every AWS address, instance metadata included, is a loopback mock. */
export async function startMachine(instanceMetadata?: () => boolean): Promise<Machine> {
  const harness = await startHarness(instanceMetadata);
  const home = scratchFolder();
  const hits: string[] = [];
  const mock = createServer((request, response) => {
    const path = request.url?.split('?')[0] ?? '';
    const body = answerFor(path);
    hits.push(path);
    request.resume();
    response.writeHead(body ? 200 : 404).end(body);
  });
  await once(mock.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => mock.close().closeAllConnections());
  const mockUrl = `http://127.0.0.1:${(mock.address() as AddressInfo).port}`;
  setEnv({
    AWS_EC2_METADATA_SERVICE_ENDPOINT: mockUrl,
    AWS_ENDPOINT_URL: mockUrl,
    AWS_ACCESS_KEY_ID: undefined,
    AWS_SECRET_ACCESS_KEY: undefined,
    AWS_CONFIG_FILE: join(home, '.aws', 'config'),
    AWS_SHARED_CREDENTIALS_FILE: join(home, '.aws', 'credentials'),
    AWS_LOGIN_CACHE_DIRECTORY: join(home, '.aws', 'login'),
    HOME: home,
  });
  const write = (file: string, text: string): void => {
    const path = join(home, '.aws', file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  };
  return {
    ...harness,
    home,
    hits,
    mockUrl,
    write,
    writeSsoToken: (session, expiresAt) =>
      write(
        `sso/cache/${createHash('sha1').update(session).digest('hex')}.json`,
        JSON.stringify({ accessToken: 'dummy-sso-token', expiresAt }),
      ),
    signer: () => /Credential=(\w+)/.exec(harness.server.requests.at(-1)?.headers.authorization ?? '')?.[1],
  };
}

function answerFor(path: string): string | undefined {
  const keys = (AccessKeyId: string): string =>
    JSON.stringify({ AccessKeyId, SecretAccessKey: 'dummy-secret', Token: 'dummy-token', Expiration: inAnHour() });
  const sso = { accessKeyId: 'SSOKEY', secretAccessKey: 'dummy-secret', sessionToken: 'dummy-token' };
  const role =
    '<Credentials><AccessKeyId>ROLEKEY</AccessKeyId><SecretAccessKey>dummy-secret</SecretAccessKey>' +
    `<SessionToken>dummy-token</SessionToken><Expiration>${inAnHour()}</Expiration></Credentials>`;
  const results = ['AssumeRoleResult', 'AssumeRoleWithWebIdentityResult'].map((tag) => `<${tag}>${role}</${tag}>`);
  const answers: Record<string, string> = {
    '/': `<Response>${results.join('')}</Response>`,
    '/federation/credentials': JSON.stringify({ roleCredentials: { ...sso, expiration: Date.parse(inAnHour()) } }),
    '/container': keys('CONTAINERKEY'),
    '/latest/api/token': 'dummy-metadata-token',
    '/latest/meta-data/placement/region': 'eu-south-2',
    '/latest/meta-data/iam/security-credentials/': 'gym',
    '/latest/meta-data/iam/security-credentials/gym': keys('INSTANCEKEY'),
  };
  return answers[path];
}
