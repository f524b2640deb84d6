import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { UserError } from '../../../src/core/errors';
import { makers, resolveEndpoint } from '../../../src/providers/http/endpoint';
import { type OpenAiServer, startOpenAiServer } from '../../support/openai-server';
import { Harness, key, requestFor } from './harness';

const harness = new Harness();
let other: OpenAiServer;
beforeEach(async () => {
  other = await startOpenAiServer();
});
afterEach(() => other.close());

describe('an address', () => {
  it('gets no connection until it is accepted', async () => {
    const request = requestFor({ baseUrl: other.url });
    expect(await harness.call(request)).toHaveProperty('failure.kind', 'unaccepted_endpoint');
    expect(await harness.provider.obstacle(request.model)).toHaveProperty('kind', 'unaccepted_endpoint');
    await expect(harness.provider.listModels(request.model)).rejects.toThrow(/model picker, or set OPENAI_BASE_URL/);
    expect(other.connections).toBe(0);
  });

  it.each([
    [{}, undefined],
    [{ key: 'dummy-stored' }, 'Bearer dummy-stored'],
  ])('accepted with %j gets only its own key', async (stored, header) => {
    harness.accepted.set(other.url, stored);
    await harness.call(requestFor({ baseUrl: `${other.url}/` }));
    await harness.call();
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([header]);
    expect(harness.server.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${key}`]);
  });

  it('cannot redirect, even to an accepted one', async () => {
    harness.accepted.set(other.url, {});
    const redirect = { raw: { status: 307, headers: { location: `${other.url}/models` }, body: '' } };
    harness.server.models = redirect;
    expect((await harness.failureOf(redirect)).message).toContain('redirect');
    await expect(harness.provider.listModels(requestFor().model)).rejects.toThrow('redirect');
    expect(other.connections).toBe(0);
  });

  it('is refused, and not quoted, when it holds a password', async () => {
    const failure = await harness.failureOf({}, { baseUrl: other.url.replace('//', '//me:dummy-word@') });
    expect(failure.kind).toBe('unaccepted_endpoint');
    expect(failure.message).not.toContain('dummy-word');
  });
});

describe('obstacle', () => {
  it('sends nothing, and notices a missing model or a key that cannot be sent', async () => {
    expect(await harness.provider.obstacle(requestFor().model)).toBeUndefined();
    expect(await harness.provider.obstacle({ provider: 'openai' })).toHaveProperty('kind', 'wrong_model');
    vi.stubEnv('OPENAI_API_KEY', 'dummy\nkey');
    expect(await harness.provider.obstacle(requestFor().model)).toHaveProperty('kind', 'bad_credentials');
    expect(harness.server.connections).toBe(0);
  });
});

describe('listModels', () => {
  it('lists each id once, in order', async () => {
    harness.server.models = ['b', 'a', 'b'];
    expect(await harness.provider.listModels({ provider: 'openai' })).toEqual(['a', 'b']);
    expect(harness.server.listings[0]?.authorization).toBe(`Bearer ${key}`);
  });

  it('rejects with a UserError', async () => {
    harness.server.models = { error: { status: 401, message: 'No' } };
    await expect(harness.provider.listModels({ provider: 'openai' })).rejects.toBeInstanceOf(UserError);
  });
});

// resolveEndpoint only decides, so these tests send nothing even if the rule breaks.
describe("OpenAI's own address", () => {
  const openAiAddress = makers.openai.address;
  const model = { provider: 'openai', baseUrl: openAiAddress } as const;
  const resolveWith = (settings, endpoints, env) => {
    for (const name of ['OPENAI_API_KEY', 'OPENAI_BASE_URL']) vi.stubEnv(name, env[name]);
    return resolveEndpoint(settings, makers.openai, endpoints);
  };

  it('is chosen by a key alone', async () => {
    expect(await resolveWith({ provider: 'openai' }, undefined, { OPENAI_API_KEY: key })).toEqual({
      address: openAiAddress,
      key,
    });
  });

  it('needs a key', async () => {
    await expect(resolveWith(model, undefined, {})).rejects.toHaveProperty('failure.kind', 'no_credentials');
  });

  it.each(['http://127.0.0.1/v1', 'mistyped'])('never gets the key that is meant for %s', async (address) => {
    const env = { OPENAI_API_KEY: key, OPENAI_BASE_URL: address };
    await expect(resolveWith(model, undefined, env)).rejects.toHaveProperty('failure.kind', 'unaccepted_endpoint');
    await expect(resolveWith(model, { accepted: async () => ({}) }, env)).rejects.toHaveProperty(
      'failure.kind',
      'no_credentials',
    );
  });
});
