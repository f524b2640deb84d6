/** Makes the model that test/model runs, unless it is already there, and prints its path. */
import { existsSync } from 'node:fs';
import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../src/core/errors';
import { formatBytes } from '../src/core/text';
import { downloadFile } from '../src/providers/local/download';
import { hubUrl } from '../src/providers/local/hub';
import { type Config, convert, type Tokenizer } from './test-model/convert';
import { testModelFile } from './test-model/location';

const name = 'SmolLM2-135M-Instruct';
const urlOf = (file: string): string => hubUrl(`HuggingFaceTB/${name}`, 'main', file);
const weights = {
  label: name,
  url: urlOf('model.safetensors'),
  bytes: 269_060_552,
  sha256: '5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c',
};

async function fetchJson<T>(file: string): Promise<T> {
  const response = await fetch(urlOf(file), { signal: AbortSignal.timeout(120_000) });
  if (!response.ok) throw new Error(`${response.url} answered HTTP ${response.status}.`);
  return (await response.json()) as T;
}

async function makeTestModel(): Promise<void> {
  console.error(`Downloading ${name} (${formatBytes(weights.bytes)}) and converting it to GGUF.`);
  const weightsFile = join(dirname(testModelFile), 'model.safetensors');
  await downloadFile(weights, weightsFile, { idleSeconds: 300 });
  const parts = convert({
    name,
    config: await fetchJson<Config>('config.json'),
    tokenizer: await fetchJson<Tokenizer>('tokenizer.json'),
    chatTemplate: (await fetchJson<{ chat_template: string }>('tokenizer_config.json')).chat_template,
    safetensors: await readFile(weightsFile),
  });
  const unfinished = `${testModelFile}.${process.pid}`;
  await writeFile(unfinished, parts);
  await rename(unfinished, testModelFile);
  await rm(weightsFile, { force: true });
}

(existsSync(testModelFile) ? Promise.resolve() : makeTestModel()).then(
  () => console.log(testModelFile),
  (error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
  },
);
