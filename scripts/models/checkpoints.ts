import { rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { formatBytes } from '../../src/base/text';
import { downloadFile, hubUrl } from '../../src/providers/local/download';
import { convert } from './convert';

/** A model as its makers publish it. */
export interface PublishedModel {
  repository: string;
  weights: { file: string; bytes: number; sha256: string }[];
}

export const smolLm2: PublishedModel = {
  repository: 'HuggingFaceTB/SmolLM2-135M-Instruct',
  weights: [
    {
      file: 'model.safetensors',
      bytes: 269_060_552,
      sha256: '5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c',
    },
  ],
};

export const smolLm3: PublishedModel = {
  repository: 'HuggingFaceTB/SmolLM3-3B',
  weights: [
    {
      file: 'model-00001-of-00002.safetensors',
      bytes: 4_966_315_264,
      sha256: 'e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd',
    },
    {
      file: 'model-00002-of-00002.safetensors',
      bytes: 1_183_919_744,
      sha256: '6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43',
    },
  ],
};

/** Downloads the weights, writes them as a GGUF file, and deletes them. The file appears whole or not at all. */
export async function makeGguf({ repository, weights }: PublishedModel, destination: string): Promise<void> {
  const urlOf = (file: string): string => hubUrl(repository, 'main', file);
  const fetchText = async (file: string): Promise<string> => {
    const response = await fetch(urlOf(file), { signal: AbortSignal.timeout(300_000) });
    if (!response.ok) throw new Error(`${file} of ${repository} could not be had (HTTP ${response.status}).`);
    return response.text();
  };
  const config = JSON.parse(await fetchText('config.json'));
  const tokenizer = JSON.parse(await fetchText('tokenizer.json'));
  const chatTemplate =
    JSON.parse(await fetchText('tokenizer_config.json')).chat_template ?? (await fetchText('chat_template.jinja'));

  const pathOf = (file: string): string => join(dirname(destination), file);
  for (const { file, ...expected } of weights) {
    console.error(`Downloading ${file} of ${repository} (${formatBytes(expected.bytes)}).`);
    await downloadFile({ label: file, url: urlOf(file), ...expected }, pathOf(file), { idleSeconds: 300 });
  }
  console.error(`Converting the weights into ${destination}.`);
  const [paths, unfinished] = [weights.map(({ file }) => pathOf(file)), `${destination}.converting`];
  await writeFile(unfinished, convert({ name: repository, config, tokenizer, chatTemplate, weights: paths }));
  await rename(unfinished, destination);
  await Promise.all(paths.map((path) => rm(path)));
}
