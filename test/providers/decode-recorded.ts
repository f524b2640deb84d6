/**
 * Serves each recorded response in a folder on loopback, and compares what the provider makes of it with the
 * recording's `expect`. Usage: npx tsx test/providers/decode-recorded.ts FOLDER
 * A Bedrock recording is JSON with `api` (`converse` or `converse-stream`), `status`, `headers`, `body_base64` and
 * `expect: { stopReason, text, toolUses, error }`. The project ships none.
 */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../src/base/errors';
import { type Json, own } from '../../src/base/json';
import type { FailureKind, ModelOutcome, ModelRequest, ModelSettings } from '../../src/core/ports/model';
import { BedrockProvider } from '../../src/providers/bedrock/provider';
import { openAi } from '../../src/providers/openai/service';
import { HttpProvider } from '../../src/providers/shared/http/provider';
import { startBedrockServer } from '../support/bedrock-server';
import { startOpenAiServer } from '../support/openai-server';

interface Decoded {
  stopReason: string | null;
  text: string;
  toolUses: { name: string; input: Json }[];
}

interface Recording {
  api: string;
  status: number;
  headers: Record<string, string>;
  body_base64: string;
  expect: Decoded & { error: { name: string; message: string } | null };
}

/** The provider words errors for the user, so a recorded error is checked by the kind that it becomes. */
const errorKinds: [RegExp, FailureKind][] = [
  [/^UnrecognizedClient/, 'bad_credentials'],
  [/^AccessDenied/, 'access_denied'],
  [/^Throttling/, 'throttled'],
  [/^ResourceNotFound|on-demand throughput|model identifier/, 'wrong_model'],
  [/too long|tokens exceeded|^exceed_context_size/i, 'context_overflow'],
  [/Tool call validation failed/, 'provider_error'],
  [/^Validation|^invalid_request_error/, 'refused_request'],
];

/** `expect` has the server's own word, and every provider answers in Bedrock's. */
const bedrockWords: Record<string, string> = { stop: 'end_turn', tool_calls: 'tool_use', length: 'max_tokens' };

/** Decoding does not depend on the request, and some recordings are of ids that the stand-in would refuse. */
const request: ModelRequest = {
  model: { provider: 'bedrock', id: 'amazon.nova-lite-v1:0' },
  messages: [{ role: 'user', content: [{ text: 'Hello' }] }],
  tools: [{ name: 'any_tool', input: { type: 'object' } }],
  toolChoice: 'auto',
};

async function replayBedrock({ api, status, headers, body_base64 }: Recording, dist: string): Promise<ModelOutcome> {
  const server = await startBedrockServer();
  const provider = new BedrockProvider({ dist, instanceMetadata: () => false });
  Object.assign(process.env, server.env);
  if (api === 'converse') {
    const message = "This model doesn't support tool use in streaming mode.";
    server.reply({ error: { status: 400, name: 'ValidationException', message } });
  }
  server.reply({ raw: { status, headers, body: Buffer.from(body_base64, 'base64') } });
  try {
    return await provider.call(request, { signal: new AbortController().signal, onDelta: () => {} });
  } finally {
    await provider.dispose();
    await server.close();
  }
}

async function replayOpenAi({ status, headers, body_base64 }: Recording, dist: string): Promise<ModelOutcome> {
  const server = await startOpenAiServer();
  const provider = new HttpProvider(openAi, { dist });
  const model: ModelSettings = { provider: 'openai', id: 'recorded' };
  Object.assign(process.env, server.env);
  server.reply({ raw: { status, headers, body: Buffer.from(body_base64, 'base64') } });
  try {
    return await provider.call({ ...request, model }, { signal: new AbortController().signal, onDelta: () => {} });
  } finally {
    await provider.dispose();
    await server.close();
  }
}

const replayers: Record<string, (recording: Recording, dist: string) => Promise<ModelOutcome>> = {
  converse: replayBedrock,
  'converse-stream': replayBedrock,
  'openai-chat': replayOpenAi,
  'openai-chat-stream': replayOpenAi,
};

function expected({ expect: { error, stopReason, text, toolUses }, body_base64 }: Recording): unknown {
  if (error)
    return errorKinds.find(([pattern]) => pattern.test(`${error.name} ${error.message}`))?.[1] ?? 'provider_error';
  // `expect` also lists the calls that ran on the server, which the provider must leave out.
  const serverCalls =
    Buffer.from(body_base64, 'base64')
      .toString()
      .match(/\{[^{}]*"server_tool_use"[^{}]*\}/g) ?? [];
  const ranOnServer = (name: string): boolean => serverCalls.some((call) => call.includes(`"${name}"`));
  return {
    stopReason: own(bedrockWords, stopReason ?? '') ?? stopReason,
    text,
    toolUses: toolUses.filter(({ name }) => !ranOnServer(name)),
  };
}

function decoded(outcome: ModelOutcome): Decoded | string {
  if (!('reply' in outcome)) return 'failure' in outcome ? outcome.failure.kind : 'cancelled';
  const { stopReason, blocks } = outcome.reply;
  const calls = blocks.flatMap((block) => ('toolCall' in block ? [block.toolCall] : []));
  return {
    stopReason,
    text: blocks.map((block) => ('text' in block ? block.text : '')).join(''),
    toolUses: calls.map(({ name, json }) => ({ name, input: parseInput(json) })),
  };
}

function parseInput(json: string): Json {
  try {
    return JSON.parse(json || '{}');
  } catch {
    return null;
  }
}

async function checkFolder(folder: string, scratch: string): Promise<boolean> {
  const files = readdirSync(folder).filter((name) => name.endsWith('.json'));
  const dist = join(scratch, 'dist');
  execFileSync(process.execPath, [fileURLToPath(new URL('../../esbuild.mjs', import.meta.url)), '--out', dist]);
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name];
  process.env.AWS_CONFIG_FILE = process.env.AWS_SHARED_CREDENTIALS_FILE = join(scratch, 'none');

  const counts = { ok: 0, different: 0, skipped: 0 };
  for (const file of files.sort()) {
    const recording: Recording = JSON.parse(readFileSync(join(folder, file), 'utf8'));
    let verdict: keyof typeof counts = 'skipped';
    let detail = ` (unknown api ${recording.api})`;
    const replay = own(replayers, recording.api);
    if (replay) {
      const [want, got] = [expected(recording), decoded(await replay(recording, dist))];
      verdict = isDeepStrictEqual(got, want) ? 'ok' : 'different';
      detail = verdict === 'ok' ? '' : `\n  expected ${JSON.stringify(want)}\n  decoded  ${JSON.stringify(got)}`;
    }
    counts[verdict]++;
    console.log(`${verdict.padEnd(9)} ${file}${detail}`);
  }
  console.log(`${counts.ok} ok, ${counts.different} different, ${counts.skipped} skipped`);
  return counts.ok > 0 && counts.different === 0;
}

async function main(folder: string | undefined): Promise<void> {
  if (!folder) throw new Error('Usage: npx tsx test/providers/decode-recorded.ts FOLDER');
  const scratch = mkdtempSync(join(tmpdir(), 'spotter-recorded-'));
  try {
    process.exitCode = (await checkFolder(folder, scratch)) ? 0 : 1;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

main(process.argv[2]).catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 2;
});
