import { expect, it, vi } from 'vitest';
import type { FailureKind } from '../../../src/core/ports/model';
import { Harness, key, raw } from './harness';

const harness = new Harness();

it.each<[number, string, string, FailureKind, number]>([
  [401, '', 'Incorrect API key', 'bad_credentials', 0],
  [403, '', 'Region not supported', 'access_denied', 0],
  [404, 'model_not_found', 'No', 'wrong_model', 0],
  [404, '', 'model "x" not found, try pulling it first', 'wrong_model', 0],
  [404, '', 'File Not Found', 'refused_request', 0],
  [400, '', 'x does not support tools', 'wrong_model', 0],
  [500, '', 'tools param requires --jinja flag', 'refused_request', 0],
  [400, '', 'Unknown field', 'refused_request', 0],
  [429, '', 'Slow down', 'throttled', 4],
  [429, 'insufficient_quota', 'Pay', 'throttled', 0],
  [503, '', 'Loading model', 'provider_error', 3],
  [400, 'context_length_exceeded', 'No', 'context_overflow', 0],
  [400, 'exceed_context_size_error', 'No', 'context_overflow', 0],
  [400, '', "This model's maximum context length is 8 tokens", 'context_overflow', 0],
  [400, '', 'prompt too long', 'context_overflow', 0],
  [500, '', 'the input length exceeds the context length', 'context_overflow', 0],
])('words %i %s %s as %s, without the key', async (status, code, message, kind, retries) => {
  const failure = await harness.failureOf({ error: { status, code, message: `${message} (Bearer ${key})` } });
  expect(failure).toMatchObject({ kind, retries });
  expect(failure.message).not.toContain(key);
});

it('goes by the status that an error inside a stream claims', async () => {
  const fault = { error: { code: 429, message: 'Slow down' } };
  expect(await harness.failureOf({ text: 'Hi', fault })).toHaveProperty('kind', 'throttled');
});

it('hides a key that the end of a long quote would split', async () => {
  const { message } = await harness.failureOf(raw(`${'x'.repeat(590)}${key}${'y'.repeat(9000)}`, 'text/plain', 502));
  expect(message).toMatch(/\[hidden\]y+…$/);
});

it('asks for a key when none was sent', async () => {
  vi.stubEnv('OPENAI_API_KEY', '');
  expect(await harness.failureOf(raw('', 'text/plain', 401))).toHaveProperty('kind', 'no_credentials');
  expect(harness.server.requests[0]?.headers).not.toHaveProperty('authorization');
});

it('tells a web page from the API', async () => {
  expect((await harness.failureOf(raw('<html>', 'text/html'))).message).toContain('Check the address');
});

it('says when nothing listens', async () => {
  await harness.server.close();
  expect(await harness.failureOf({})).toMatchObject({
    kind: 'unreachable',
    retries: 2,
    message: expect.stringContaining('ECONNREFUSED'),
  });
});
