import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

const io = ['core', 'threads', 'files', 'node:'];
const product = [
  'core',
  'files',
  'agent-file',
  'conversation',
  'cases',
  'exchange',
  'providers',
  'compose',
  'new-agents',
  'node:',
];
/** What each part may import when it runs, besides itself. Types may also come from the parts in `typesFrom`. */
const allowed: Record<string, string[]> = {
  core: ['fastest-levenshtein'],
  threads: io,
  files: io,
  'agent-file': [...io, 'yaml', 'resources'],
  providers: [
    ...io,
    '@aws-sdk',
    '@smithy',
    '@anthropic-ai',
    'openai',
    '@huggingface',
    'node-llama-cpp',
    'eventsource-parser',
    'http-proxy-agent',
    'https-proxy-agent',
  ],
  database: [...io, 'sql.js'],
  processes: [...io, 'cross-spawn'],
  tools: [...io, 'processes', 'ajv', 'ajv-formats', 'sucrase', '@modelcontextprotocol', 'resources', 'package.json'],
  store: io,
  conversation: ['core', 'diff', '@pydantic'],
  cases: [...io, 'conversation', 'agent-file', 'store', 'diff', 'yaml', 'resources'],
  exchange: [...io, 'conversation', 'agent-file', '@modelcontextprotocol', 'ajv-formats', 'resources', 'package.json'],
  debug: ['core', 'conversation', 'agent-file', 'node:', '@vscode', 'yaml'],
  webview: ['core', 'preact', 'markdown-it'],
  vscode: [...product, 'debug', 'threads', 'vscode-api'],
  cli: [...product, 'commander', 'package.json'],
  compose: [...product, 'database', 'store', 'tools'],
  'new-agents': product,
  extension: ['vscode', 'vscode-api'],
};
const typesFrom: Record<string, string[]> = {
  webview: ['conversation', 'cases'],
  vscode: ['webview', '@vscode'],
  cases: ['compose'],
  exchange: ['compose'],
};

function partOf(file: string, specifier: string) {
  if (specifier === 'vscode') return 'vscode-api';
  if (specifier.startsWith('node:')) return 'node:';
  const path = specifier.startsWith('.') ? posix.join('src', posix.dirname(file), specifier) : specifier;
  return path.replace(/^src\//, '').split('/')[0];
}

test('imports point one way', () => {
  const files = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((file) => /\.tsx?$/.test(file));
  const imports = files
    .map((file) => file.replaceAll('\\', '/'))
    .flatMap((file) =>
      [
        ...readFileSync(`src/${file}`, 'utf8').matchAll(
          /(?:^(?:import|export) (type )?[^;']*from |\bimport\()'([^']+)'/gm,
        ),
      ].map(([, isType, specifier]) => ({
        file,
        from: file.split(/[/.]/)[0],
        to: partOf(file, specifier),
        isType,
      })),
    );
  expect(imports.length).toBeGreaterThan(files.length);
  expect(
    imports.filter(
      ({ from, to, isType }) => ![from, ...allowed[from], ...((isType && typesFrom[from]) || [])].includes(to),
    ),
  ).toEqual([]);
});

test.for(['extension', 'cli'])('the %s holds none of the heavy libraries', (bundle) => {
  const dist = `${process.env.SPOTTER_TEST_ROOT}/dist`;
  const sources = readdirSync(dist)
    .filter((name) => name.startsWith(bundle) && name.endsWith('.map'))
    .flatMap((name) => JSON.parse(readFileSync(`${dist}/${name}`, 'utf8')).sources);
  expect(sources.filter((source: string) => source.includes('core/loop.ts'))).toHaveLength(1);
  expect(
    sources.filter((source: string) =>
      /node_modules\/(@aws-sdk|@smithy|@anthropic-ai|openai|@huggingface|ajv\/(?!lib\/runtime)|sucrase|@modelcontextprotocol|sql\.js|node-llama-cpp)/.test(
        source,
      ),
    ),
  ).toEqual([]);
});
