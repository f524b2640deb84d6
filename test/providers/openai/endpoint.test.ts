import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { makers, resolveEndpoint } from '../../../src/providers/shared/http/endpoint';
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
    expect((await harness.provider.check(requestFor().model, key)).whyUnlisted).toContain('redirect');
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

describe('the check of a server that is being set up', () => {
  const check = (typed?: string) => harness.provider.check({ provider: 'openai', baseUrl: other.url }, typed);

  it('lists each id once, in order, with the typed key and no other', async () => {
    other.models = ['b', 'a', 'b'];
    harness.accepted.set(other.url, { key: 'dummy-stored' });
    expect(await check('dummy-typed')).toEqual({ models: ['a', 'b'] });
    await check();
    expect(other.listings.map(({ authorization }) => authorization)).toEqual(['Bearer dummy-typed', undefined]);
    expect(other.requests).toEqual([]);
  });

  it('finds a key that the list refuses', async () => {
    other.models = { error: { status: 401, message: 'No' } };
    expect(await check('dummy-wrong')).toHaveProperty('obstacle.kind', 'bad_credentials');
  });

  it.each([[['open-list']], [{ error: { status: 404, message: 'No list' } }]])(
    'finds a key that only a call refuses, when the list is %j',
    async (models) => {
      Object.assign(other, { models, key: 'dummy-right' });
      expect(await check('dummy-wrong')).toHaveProperty('obstacle.kind', 'bad_credentials');
      expect(await check()).toHaveProperty('obstacle.kind', 'no_credentials');
      expect(await check('dummy-right')).not.toHaveProperty('obstacle');
    },
  );

  it('finds a server that is not running', async () => {
    await other.close();
    expect(await check()).toHaveProperty('obstacle.kind', 'unreachable');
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
