import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import type { ModelCall } from '../../../src/core/ports/program';
import type * as Bundle from '../../../src/program/relay/relay';
import { loadBundle } from '../../../src/providers/shared/load-bundle';
import { dist, productRoot, scratchFolder } from '../../support/files';

export const reply = { blocks: [{ text: 'From Spotter' }], stopReason: 'end_turn' };
export const live = { streams: true, onDelta() {} };
export const buffered = { streams: false, onDelta() {} };
export const question = { model: 'm', messages: [{ role: 'user', content: 'Hi' }] };

/** The built relay. Unless `onCall` is given, it passes each call on and releases it. */
export async function startRelay({ env = {}, files = {}, onCall = undefined, ...options } = {}) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const { PATH, SystemRoot = '' } = process.env;
  const environment = { PATH, SystemRoot, HOME: folder, AWS_EC2_METADATA_DISABLED: 'true', ...env };
  const [calls, outcomes] = [[] as ModelCall[], []];
  const pass = async (call: ModelCall, how = live) => {
    outcomes.push(await call.passOn(how));
    call.release();
  };
  const { isHooked = true } = options;
  const relay = await loadBundle<typeof Bundle>(dist, 'relay.js').openRelay({
    dist,
    folder,
    environment,
    isHooked,
    passesOn: true,
    ...options,
    onCall(call) {
      calls.push(call);
      (onCall ?? ((_) => pass(call)))(call, pass);
    },
  });
  onTestFinished(() => relay.close());

  async function run(command: string, args: string[], more: object) {
    const env = { ...environment, ...relay.variables, ...more };
    return (await promisify(execFile)(command, args, { cwd: folder, env })).stdout.trim().split(/\r?\n/);
  }
  const hook = isHooked ? ['--require', join(dist, 'relay-hook.js')] : [];
  const pythonHook = 'import spotter_relay; spotter_relay.redirect_model_calls()';
  return {
    ...relay,
    calls,
    outcomes,
    /** Each gives the lines that the program prints. */
    node: (code: string, more = {}) =>
      run(process.execPath, [...hook, '-e', `(async () => { ${code} })()`], {
        NODE_PATH: resolve('node_modules'),
        ...more,
      }),
    python: (code: string, more = {}, python = process.platform === 'win32' ? 'python' : 'python3') =>
      run(python, ['-B', '-c', `${isHooked ? pythonHook : ''}\n${code}`], {
        ...(isHooked && { PYTHONPATH: join(productRoot, 'resources/python/hooks') }),
        ...more,
      }),
    /** Sends a request as a hook would. */
    post: (url: string, body: object | string, init = {}) =>
      fetch(`${relay.variables.SPOTTER_RELAY}/${url.replace('://', '/')}`, {
        method: 'POST',
        body: body.constructor === Object ? JSON.stringify(body) : body,
        ...init,
      }),
  };
}

/** Node programs on the real SDKs, which print the reply's text. Settings are JavaScript. */
export const programs = {
  chat: (settings = '', stream = true) => `{
    const client = new (require('openai').OpenAI)({ ${settings} });
    const asked = ${JSON.stringify(question)};
    const reply = await client.chat.completions.${stream ? 'stream(asked).finalChatCompletion()' : 'create(asked)'};
    console.log(reply.choices[0].message.content); }`,
  messages: (settings = '') => `{
    const client = new (require('@anthropic-ai/sdk').Anthropic)({ ${settings} });
    console.log((await client.messages.create({ ...${JSON.stringify(question)}, max_tokens: 9 })).content[0].text); }`,
  converse: (settings = '') => `{
    const aws = require('@aws-sdk/client-bedrock-runtime');
    const messages = [
      { role: 'user', content: [{ text: 'Hi' }] },
      { role: 'assistant', content: [{ toolUse: { toolUseId: 'a', name: 'roll', input: {} } }] },
      { role: 'user', content: [{ toolResult: { toolUseId: 'a', content: [{ text: 'new' }] } }] },
    ];
    const command = new aws.ConverseStreamCommand({ modelId: 'us.model-v1:0', messages });
    let text = '';
    for await (const event of (await new aws.BedrockRuntimeClient({ ${settings} }).send(command)).stream)
      text += event.contentBlockDelta?.delta.text ?? '';
    console.log(text); }`,
};
export const http1Handler = `requestHandler: new (require('@smithy/node-http-handler').NodeHttpHandler)()`;
