import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import type { FailureKind, ModelSettings } from '../../../src/core/ports/model';
import { dist, scratchFolder } from '../../support/files';
import { startMachine } from './aws-mocks';
import { failureOf, requestFor, setEnv, startHarness } from './harness';

test.each<[number, string, string, FailureKind, number, string]>([
  [403, 'UnrecognizedClient', 'The security token is invalid.', 'bad_credentials', 0, 'from AWS_ACCESS_KEY_ID'],
  [403, 'InvalidSignature', 'Signature expired: 20200101T000000Z', 'bad_credentials', 1, 'clock'],
  [403, 'ExpiredToken', 'The security token is expired', 'expired_login', 0, 'Set new ones'],
  [403, 'AccessDenied', 'Bearer Token has expired', 'expired_login', 0, 'have expired'],
  [403, 'AccessDenied', 'Please make sure your API Key is valid.', 'bad_credentials', 0, 'does not accept'],
  [403, 'AccessDenied', 'User is not authorized', 'access_denied', 0, 'bedrock:InvokeModelWithResponseStream'],
  [404, 'ResourceNotFound', 'Model use case details have not been submitted', 'access_denied', 0, 'form'],
  [404, 'ResourceNotFound', 'This model version has reached the end of its life.', 'wrong_model', 0, 'retired'],
  [400, 'Validation', "This model doesn't support tool use.", 'wrong_model', 0, 'cannot call tools'],
  [400, 'Validation', 'prompt is too long: 200001 tokens', 'context_overflow', 0, 'Start a new one'],
  [400, 'Validation', 'Input Tokens Exceeded', 'context_overflow', 0, 'too long'],
  [400, 'Validation', 'Something unforeseen', 'refused_request', 0, 'Bedrock said: Something unforeseen'],
  [429, 'Throttling', 'Too many requests', 'throttled', 4, 'Wait and retry'],
  [429, 'Throttling', 'Too many tokens per day', 'throttled', 0, 'used up its quota'],
  [429, 'ModelNotReady', 'Not ready', 'throttled', 4, 'is starting'],
  [400, 'ServiceQuotaExceeded', 'Over quota', 'throttled', 0, 'Service Quotas'],
  [408, 'ModelTimeout', 'Timed out', 'provider_error', 1, 'failed to finish'],
  [424, 'ModelError', 'Invalid sequence', 'provider_error', 1, 'model.maxTokens'],
  [500, 'InternalServer', 'Oops', 'provider_error', 3, 'fault of its own'],
  [503, 'ServiceUnavailable', 'Busy', 'provider_error', 3, 'another region'],
])('HTTP %i %sException "%s" is %s, after one attempt', async (status, name, message, kind, retries, advice) => {
  const { server, call } = await startHarness();
  server.reply({ error: { status, name: `${name}Exception`, message } });
  expect(failureOf(await call())).toEqual({ kind, retries, message: expect.stringContaining(advice) });
  expect(server.requests).toHaveLength(1);
});

test.each<[Partial<ModelSettings>, FailureKind, string]>([
  [{ id: 'haiku' }, 'wrong_model', 'There is no model haiku in us-east-1.'],
  [{ id: 'anthropic.claude-sonnet-5', region: 'eu-west-1' }, 'wrong_model', 'such as eu.anthropic.claude-sonnet-5.'],
])('the settings %j are %s', async (model, kind, advice) => {
  const { call } = await startHarness();
  expect(failureOf(await call(requestFor(model)))).toEqual({
    kind,
    retries: 0,
    message: expect.stringContaining(advice),
  });
});

test("after a refusal for a wrong clock, the retry is signed with the server's time", async () => {
  const { server, call } = await startHarness();
  const headers = { date: 'Wed, 01 Jan 2020 12:00:00 GMT', 'x-amzn-errortype': 'InvalidSignatureException' };
  server.reply({ raw: { status: 403, headers, body: '{"message":"Signature not yet current"}' } }, { text: 'Fine.' });
  expect(failureOf(await call())).toMatchObject({ kind: 'bad_credentials', retries: 1 });
  await call();
  expect(server.requests[1]?.headers['x-amz-date']).toMatch(/^20200101T/);
});

test('an endpoint where nothing listens is unreachable', async () => {
  const { server, call } = await startHarness();
  await server.close();
  expect(failureOf(await call())).toEqual({
    kind: 'unreachable',
    retries: 2,
    message: expect.stringMatching(/ECONNREFUSED.*Check your network/),
  });
});

test.each([
  [502, 'provider_error', 3],
  [407, 'provider_error', 0],
  [200, 'broken_stream', 2],
])("a proxy's page with status %i is %s", async (status, kind, retries) => {
  const { server, call } = await startHarness();
  server.reply({ raw: { status, headers: { 'content-type': 'text/html' }, body: '<html>Please sign in</html>' } });
  expect(failureOf(await call())).toMatchObject({ kind, retries });
});

test.each([
  [403, 'InvalidSignatureException'],
  [403, 'AccessDeniedException'],
  [400, 'ValidationException'],
  [502, 'GatewayError'],
])('HTTP %i %s that repeats the request shows no secret', async (status, name) => {
  const { server, call } = await startHarness();
  for (const variable of ['AWS_SESSION_TOKEN', 'AWS_BEARER_TOKEN_BEDROCK']) {
    setEnv({ [variable]: 'dummy-hidden-value' });
    server.reply(({ headers }) => ({
      error: { status, name, message: `Got ${headers['x-amz-security-token']} ${headers.authorization}` },
    }));
    const { message } = failureOf(await call());
    expect(JSON.stringify(server.requests.at(-1)?.headers)).toContain('dummy-hidden-value');
    expect(message).not.toMatch(/dummy-hidden-value|DUMMYACCESSKEYID|Signature=[0-9a-f]/);
  }
});

test('a process that uses the provider prints nothing of its own, and ends by itself', async () => {
  const { server, write } = await startMachine();
  const program = join(scratchFolder(), 'program.cjs');
  const contents = `
    import { BedrockProvider } from '../../../src/providers/bedrock/provider';
    const provider = new BedrockProvider({ dist: ${JSON.stringify(dist)}, instanceMetadata: () => false });
    const options = () => ({ signal: new AbortController().signal, onDelta() {} });
    const calls = Array.from({ length: 12 }, () => provider.call(${JSON.stringify(requestFor())}, options()));
    Promise.all(calls).then((outcomes) => console.log(outcomes.filter((outcome) => outcome.reply).length));`;
  const { metafile } = await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    outfile: program,
    bundle: true,
    platform: 'node',
    metafile: true,
  });
  expect(Object.keys(metafile.inputs).filter((file) => /node_modules\/(?!valibot)/.test(file))).toEqual([]);

  // A profile beside keys, and a page in place of JSON, each make the SDK warn.
  write('credentials', '[work]\naws_access_key_id = WORKKEY\naws_secret_access_key = dummy-secret');
  server.reply({ raw: { status: 502, headers: {}, body: '<html>' } }, ...Array(11).fill({ text: 'Fine.' }));
  const env = { ...process.env, ...server.env, AWS_PROFILE: 'work' };
  expect(await promisify(execFile)(process.execPath, [program], { env: { ...env, FORCE_COLOR: undefined } })).toEqual({
    stdout: '11\n',
    stderr: '',
  });
});
