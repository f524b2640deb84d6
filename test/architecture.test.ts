import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

/** Each part of `src` may import those before it. */
const parts = [
  'base',
  'core',
  'data',
  'providers',
  'agent-file',
  'tools',
  'program',
  'store',
  'conversation',
  'views',
  'features',
  'compose',
  'hosts',
  'extension',
];

const sources = new Map(
  readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => [file.replaceAll('\\', '/'), readFileSync(`src/${file}`, 'utf8')]),
);

/** `to` is a path from `src`, or a package. */
const imports = [...sources].flatMap(([from, text]) =>
  [...text.matchAll(/(?:^(?:import|export) (type )?(?:[^;']*from )?|\bimport\()'([^']+)'/gm)].map(
    ([, isType, specifier]) => {
      const path = posix.join(posix.dirname(from), specifier);
      const file = [`${path}.ts`, `${path}.tsx`].find((each) => existsSync(`src/${each}`)) ?? path;
      return { from, to: specifier.startsWith('.') ? file : specifier, isType: Boolean(isType) };
    },
  ),
);
const ownImports = imports.filter(({ to }) => sources.has(to));
const named = (found) => found.map(({ from, to }) => `${from} imports ${to}`);

test('imports point one way, those of types too', () => {
  const rank = (file: string) => parts.indexOf(file.split(/[/.]/)[0]);
  expect(ownImports.length).toBeGreaterThan(sources.size);
  expect([...sources.keys()].filter((file) => rank(file) < 0)).toEqual([]);
  expect(named(ownImports.filter(({ from, to }) => rank(to) > rank(from)))).toEqual([]);
});

test('no imports go in a circle', () => {
  const circles = [];
  const done = new Set();
  const visit = (file: string, path: string[]) => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(' > '));
    else if (!done.has(file)) {
      for (const { from, to } of ownImports) if (from === file) visit(to, [...path, file]);
      done.add(file);
    }
  };
  for (const file of sources.keys()) visit(file, []);
  expect(circles).toEqual([]);
});

test.for([
  ['the core has no I/O', /^core\//, /^(?!core\/|base\/[^/]+$|valibot$)/],
  ['only the editor imports VS Code', /^(?!hosts\/vscode\/|extension)/, /^vscode$/],
  ['the hosts stay apart', /^hosts\/cli\//, /^hosts\/(vscode|webview)\//],
  [
    'only compose.ts knows a store, a kind of tool or the relay',
    /^(conversation|views|features|hosts)\//,
    /^(store|tools|program)\//,
  ],
  [
    'pages run nothing of Node or of the host',
    /^hosts\/webview\//,
    /^(node:|hosts\/(cli|vscode)|conversation|compose)/,
  ],
])('%s', ([, importers, barred]) => {
  const found = imports.filter(({ from, isType }) => importers.test(from) && !isType);
  expect(found).not.toEqual([]);
  expect(named(found.filter(({ to }) => barred.test(to)))).toEqual([]);
});

test('only the tables of engines, compose.ts and the hook for SQLite drivers know SQLite', () => {
  const found = ownImports.filter(({ from, to }) => to.startsWith('data/sqlite/') && !from.startsWith('data/sqlite/'));
  expect([...new Set(found.map(({ from }) => from))].sort()).toEqual([
    'compose.ts',
    'data/dialects.ts',
    'tools/code/copy/node-hook.ts',
  ]);
});

test('only the tables of engines and compose.ts know PostgreSQL', () => {
  const found = ownImports.filter(
    ({ from, to }) => to.startsWith('data/postgres/') && !from.startsWith('data/postgres/'),
  );
  expect([...new Set(found.map(({ from }) => from))].sort()).toEqual(['compose.ts', 'data/dialects.ts']);
});

test('a log that can be appended to gets no further than the controller, and only the writer appends', () => {
  const outsideStore = (pattern: RegExp) =>
    [...sources].flatMap(([file, text]) => (pattern.test(text) && !file.startsWith('store/') ? file : [])).sort();
  expect(outsideStore(/\bConversationLog\b/)).toEqual([
    'conversation/controller.ts',
    'conversation/writer.ts',
    'core/ports/store.ts',
  ]);
  expect(outsideStore(/\blog\.(append|lock)\(/)).toEqual(['conversation/writer.ts']);
});

test.for(['extension', 'cli'])('the %s holds none of the heavy libraries', (bundle) => {
  const dist = `${process.env.SPOTTER_TEST_ROOT}/dist`;
  const sources = readdirSync(dist)
    .filter((name) => name.startsWith(bundle) && name.endsWith('.map'))
    .flatMap((name) => JSON.parse(readFileSync(`${dist}/${name}`, 'utf8')).sources);
  expect(sources.filter((source: string) => source.includes('core/loop/loop.ts'))).toHaveLength(1);
  expect(
    sources.filter((source: string) =>
      /node_modules\/(@aws-sdk|@smithy|@anthropic-ai|openai|@huggingface|ajv\/(?!lib\/runtime)|sucrase|@modelcontextprotocol|sql\.js|pg\/|node-llama-cpp)/.test(
        source,
      ),
    ),
  ).toEqual([]);
});
