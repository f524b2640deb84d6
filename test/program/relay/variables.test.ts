import { expect, test } from 'vitest';
import { destinationOf } from '../../../src/program/relay/service/destination';
import { programs, reply, startRelay } from './harness';
import { awsKeys, startService } from './stand-in';

test("a hooked program's environment is left alone", async () => {
  expect(Object.keys((await startRelay()).variables)).toEqual([
    'SPOTTER_RELAY',
    'OPENAI_AGENTS_DISABLE_TRACING',
    'LANGCHAIN_OPENAI_STREAM_CHUNK_TIMEOUT_S',
  ]);
});

test.for([true, false])('a .env that names another service gets its key (hooked: %s)', async (isHooked) => {
  const service = await startService();
  const files = { '.env': `OPENAI_BASE_URL=${service.url}/v1/\nexport OPENAI_API_KEY="theirs" # a note\n` };
  const relay = await startRelay({ files, isHooked });
  expect(await relay.node(`process.loadEnvFile(); ${programs.chat()}`)).toEqual(['From the service']);
  expect(service.requests).toMatchObject([
    { url: '/v1/chat/completions', headers: { authorization: 'Bearer theirs' } },
  ]);
  expect(relay.calls).toHaveLength(1);
});

test('when Spotter answers, a program needs no key, region or hook', async () => {
  const relay = await startRelay({ isHooked: false, passesOn: false, onCall: (call) => call.answer(reply) });
  expect(await relay.node(programs.chat() + programs.messages() + programs.converse())).toEqual(
    Array(3).fill('From Spotter'),
  );
});

test.for([
  ['variables', { env: { ...awsKeys, OPENAI_API_KEY: 'k' } }],
  ['a .env', { files: { '.env': 'OPENAI_API_KEY=k\nAWS_ACCESS_KEY_ID=id\nAWS_DEFAULT_REGION=eu-west-1' } }],
  [
    'a profile',
    {
      env: { OPENAI_API_KEY: 'k', AWS_CONFIG_FILE: 'aws' },
      files: { aws: '[default]\nsso_session=s\nregion=eu-west-1' },
    },
  ],
])('dummies hide nothing that is in %s', async ([, options]) => {
  const { variables } = await startRelay({ ...options, passesOn: false });
  expect(Object.keys(variables).filter((name) => /KEY|REGION|METADATA/.test(name))).toEqual(['ANTHROPIC_API_KEY']);
});

test('a program without hooks is told to reach the relay without its proxy', async () => {
  const { variables } = await startRelay({
    isHooked: false,
    env: { HTTP_PROXY: 'http://127.0.0.1:1', no_proxy: 'a.test' },
  });
  expect(variables.NO_PROXY).toBe('a.test,127.0.0.1');
});

/** Sends nothing. */
function meant(target: string, authorization: string, environment = {}, files = {}, profiles = {}) {
  const settings = { environment, envFiles: new Map(Object.entries(files)), profiles, namedProfile: undefined };
  const { url, refusal } = destinationOf(target, [['Authorization', authorization]], settings);
  return refusal ? `Set ${/Set (\w+)/.exec(refusal)?.[1]}` : url.href;
}

const own = { OPENAI_API_KEY: 'k' };
const elsewhere = { OPENAI_BASE_URL: 'http://b.test/v1' };
const [openAi, refused] = ['https://api.openai.com/v1/responses', 'Set OPENAI_BASE_URL'];

test.for([
  [
    'the variable at the start',
    { OPENAI_BASE_URL: 'http://a.test' },
    { '.env': { ...own, ...elsewhere } },
    'http://a.test/responses',
  ],
  ['the file with the key', own, { '.env': { OTHER_KEY: 'k', ...elsewhere } }, 'http://b.test/v1/responses'],
  ['a file with the key and no address', {}, { '.env': own }, openAi],
  ['the standard key', own, { '.env': { MODE: 'test' } }, openAi],
  ['the standard key, beside a file with an address', own, { '.env': elsewhere }, refused],
  ['the key in one file and an address in another', {}, { '.env': elsewhere, '.env.local': own }, refused],
  ['two files that disagree', {}, { '.env': own, '.env.local': { ...own, ...elsewhere } }, refused],
  ['a key from elsewhere', { OPENAI_API_KEY: 'other', GROQ_API_KEY: 'k' }, {}, refused],
  ["only LangChain's variable", { ...own, OPENAI_API_BASE: 'http://a.test' }, {}, refused],
  ['an address that names a variable', {}, { '.env': { ...own, OPENAI_BASE_URL: 'http://$HOST/v1' } }, refused],
  ['an address that is none', { ...own, OPENAI_BASE_URL: 'localhost:1' }, {}, refused],
])('where a key goes, with %s', ([, environment, files, expected]) => {
  expect(meant('/OPENAI_BASE_URL/responses', 'Bearer k', environment, files)).toBe(expected);
});

test("LangChain's variable falls back on the SDK's, and Anthropic's address takes one /v1", () => {
  expect(meant('/OPENAI_API_BASE/responses', 'Bearer k', elsewhere)).toBe('http://b.test/v1/responses');
  for (const path of ['/messages', '/v1/messages'])
    expect(meant(`/ANTHROPIC_BASE_URL${path}`, 'k', { ANTHROPIC_API_KEY: 'k' })).toBe(
      'https://api.anthropic.com/v1/messages',
    );
});

test("Bedrock's address comes from the signature's region, or the profile", () => {
  const target = '/AWS_ENDPOINT_URL_BEDROCK_RUNTIME/model/m/converse';
  const signed = (region) =>
    `AWS4-HMAC-SHA256 Credential=ID/20260101/${region}/bedrock/aws4_request, SignedHeaders=host, Signature=0`;
  const [ireland, refusal] = [
    'https://bedrock-runtime.eu-west-1.amazonaws.com/model/m/converse',
    'Set AWS_ENDPOINT_URL_BEDROCK_RUNTIME',
  ];
  expect(meant(target, signed('eu-west-1'), { AWS_REGION: 'us-east-1' })).toBe(ireland);
  expect(meant(target, signed('s3-us-west-2'))).toBe(refusal);
  expect(meant(target, signed('eu-west-1'), {}, {}, { default: { endpoint_url: 'http://a.test' } })).toBe(
    'http://a.test/model/m/converse',
  );
  expect(meant(target, 'Bearer k', { AWS_BEARER_TOKEN_BEDROCK: 'k', AWS_REGION: 'eu-west-1' })).toBe(ireland);
  expect(meant(target, 'Bearer k', { AWS_REGION: 'eu-west-1' })).toBe(refusal);
});
