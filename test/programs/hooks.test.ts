import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { interpreterIn } from '../../src/tools/python/interpreter';
import { buffered, question, reply, startRelay } from '../program/relay/harness';
import { awsKeys, startService } from '../program/relay/stand-in';
import { startProxy } from '../providers/bedrock/loopback-proxy';

const python = interpreterIn(resolve('.cache', 'programs', 'python'));

const clients = {
  'httpx and httpx2': `
import httpx, httpx2
for library in (httpx, httpx2):
    class Signing(library.BaseTransport):
        def handle_request(self, request):
            request.headers['x-signed'] = 'yes'
            return library.HTTPTransport().handle_request(request)
    async def ask():
        async with library.AsyncClient() as client:
            return await client.post(url, json=asked)
    for response in (library.post(url, json=asked), library.Client(transport=Signing()).post(url, json=asked), asyncio.run(ask())):
        show(response.url, response.json())`,
  'requests and urllib3': `
import requests, urllib3
response = requests.post(url, json=asked)
show(response.url, response.json())
show(url, urllib3.request('POST', url, json=asked).json())`,
  aiohttp: `
import aiohttp
async def ask():
    async with aiohttp.ClientSession(trust_env=True) as session:
        for _ in range(2):
            async with session.post(url, json=asked) as response:
                show(response.url, await response.json())
asyncio.run(ask())`,
};

const program = (url: string, client: string) => `
import asyncio
url, asked = '${url}/v1/chat/completions?a=1', ${JSON.stringify(question)}
def show(address, body):
    print(str(address) == url, body['choices'][0]['message']['content'])
${client}`;

test.for(Object.entries(clients))(
  '%s: calls are passed on, and responses show their own address',
  async ([name, client]) => {
    const [service, relay] = [await startService(), await startRelay()];
    const printed = await relay.python(program(service.url, client), {}, python);
    expect(printed).toEqual(relay.calls.map(() => 'True From the service'));
    expect(service.requests).toMatchObject(
      printed.map(() => ({ url: '/v1/chat/completions?a=1', headers: { host: service.host } })),
    );
    expect(service.requests.filter(({ headers }) => headers['x-signed'])).toHaveLength(name.includes('httpx') ? 2 : 0);
  },
);

test.for(Object.entries(clients))(
  '%s: neither a proxy nor the service is reached when Spotter answers',
  async ([, client]) => {
    const [service, proxy] = [await startService(), await startProxy([])];
    const relay = await startRelay({ onCall: (call) => call.answer(reply) });
    const env = { HTTP_PROXY: `http://${proxy.host}`, HTTPS_PROXY: `http://${proxy.host}` };
    for (const url of [service.url, `https://${service.host}`]) {
      expect(new Set(await relay.python(program(url, client), env, python))).toEqual(new Set(['True From Spotter']));
    }
    expect([service.connections, proxy.connections]).toEqual([0, 0]);
  },
);

const converse = (settings: string) => `
import boto3, botocore.config
client = boto3.client('bedrock-runtime', region_name='eu-west-1', ${settings})
events = client.converse_stream(modelId='us.model-v1:0', messages=[{'role': 'user', 'content': [{'text': 'Hi'}]}])
print(''.join(event['contentBlockDelta']['delta']['text'] for event in events['stream'] if 'contentBlockDelta' in event))`;

test.for([true, false])("boto3's call has a good signature (hooked: %s)", async (isHooked) => {
  const service = await startService();
  const env = { ...awsKeys, AWS_ENDPOINT_URL_BEDROCK_RUNTIME: service.url };
  const relay = await startRelay({ isHooked, env: isHooked ? {} : env });
  expect(await relay.python(converse(''), isHooked ? env : {}, python)).toEqual(['From the service']);
  expect(relay.calls).toHaveLength(1);
});

test('a .env that overrides the environment is obeyed', async () => {
  const service = await startService();
  const files = { '.env': `ANTHROPIC_BASE_URL=${service.url}\nANTHROPIC_API_KEY=theirs` };
  const relay = await startRelay({ files });
  const code = `
import anthropic, dotenv
assert dotenv.load_dotenv('.env', override=True)
print(anthropic.Anthropic().messages.create(max_tokens=9, **${JSON.stringify(question)}).content[0].text)`;
  expect(await relay.python(code, {}, python)).toEqual(['From the service']);
  expect([relay.calls.length, service.requests[0].headers.authorization]).toEqual([1, 'Bearer theirs']);
});

test("a hold outlives the SDKs' timeouts", async () => {
  const service = await startService();
  const relay = await startRelay({
    async onCall(call) {
      await call.passOn(buffered);
      // The hold itself is what is tested.
      setTimeout(() => call.release(), 4500);
    },
  });
  const chat = `
import openai
client = openai.OpenAI(base_url='${service.url}', api_key='k', timeout=3.5, max_retries=0)
print(client.chat.completions.create(**${JSON.stringify(question)}).choices[0].message.content)`;
  const config = `botocore.config.Config(read_timeout=3.5, retries={'total_max_attempts': 1})`;
  const codes = [chat, converse(`endpoint_url='${service.url}', config=${config}`)];
  const printed = await Promise.all(codes.map((code) => relay.python(code, awsKeys, python)));
  expect(printed.flat()).toEqual(Array(2).fill('From the service'));
});
