import { copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { writeBundles } from './scripts/l10n/bundles.mjs';
import { noticesFor } from './scripts/notices.mjs';

const root = fileURLToPath(new URL('.', import.meta.url));
const { values } = parseArgs({ options: { out: { type: 'string' } } });
const outdir = values.out ?? join(root, 'dist');

/** These are imported by name where they are needed. */
const librariesApart = { prices: '@pydantic/genai-prices', pg: 'pg' };

/** Each heavy library has a bundle of its own, so that it loads only when it is needed. */
const nodeBundles = {
  cli: 'src/hosts/cli/main.ts',
  'database-worker': 'src/data/sqlite/worker.ts',
  'postgres-keeper': 'src/data/postgres/server/private/keeper-main.ts',
  'postgres-cleaner': 'src/data/postgres/server/scratch/cleaner-main.ts',
  'schema-worker': 'src/tools/validation/schema-worker.ts',
  'import-worker': 'src/features/import/worker.ts',
  'local-model': 'src/providers/local/llama/child.ts',
  'module-runner': 'src/tools/module/child/main.ts',
  openai: 'src/providers/openai/sdk.ts',
  anthropic: 'src/providers/anthropic/sdk.ts',
  'node-hook': 'src/tools/code/copy/node-hook.ts',
  'clock-hook': 'src/tools/code/copy/clock-hook.ts',
  relay: 'src/program/relay/relay.ts',
  'relay-hook': 'src/program/hooks/relay-hook.ts',
  'program-cleaner': 'src/program/process/cleaner-main.ts',
  mcp: 'src/tools/mcp/connection.ts',
  'mcp-server': 'src/features/mcp/server.ts',
  ...librariesApart,
};

/** @type {import('esbuild').Plugin} */
const keepApart = {
  name: 'keep-apart',
  setup({ onResolve }) {
    for (const [bundle, library] of Object.entries(librariesApart))
      onResolve({ filter: new RegExp(`^${library}$`) }, ({ kind }) =>
        kind === 'dynamic-import' ? { path: `./${bundle}.js`, external: true } : undefined,
      );
  },
};

await rm(outdir, { recursive: true, force: true });
await mkdir(outdir, { recursive: true });
const shared = /** @type {const} */ ({
  absWorkingDir: root,
  outdir,
  bundle: true,
  minify: true,
  metafile: true,
  logLevel: 'warning',
});
/** @type {import('esbuild').BuildOptions & { metafile: true }} */
const forNode = {
  ...shared,
  sourcemap: 'linked',
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  mainFields: ['module', 'main'],
  external: ['vscode', 'node-llama-cpp', 'pg-native'],
  plugins: [keepApart],
};
// Node prints the whole line of an uncaught error, and a hook's errors reach the user's program.
const node = build({ ...forNode, entryPoints: nodeBundles, keepNames: true, lineLimit: 200 });
// This library is an ES module, which asks for its own place.
const sqlite = build({
  ...forNode,
  entryPoints: { sqlite3: 'src/data/sqlite/builds/official-build.ts' },
  define: { 'import.meta.url': '__filename' },
});
// No `keepNames` here, since it slows each closure that the editor's thread makes.
const extension = build({
  ...forNode,
  entryPoints: { extension: 'src/extension.ts', bedrock: 'src/providers/bedrock/sdk.ts' },
  // VS Code applies its proxy and certificate settings only to modules that are required.
  supported: { 'dynamic-import': false },
});
const page = build({
  ...shared,
  entryPoints: [
    { in: 'src/hosts/webview/main.tsx', out: 'webview' },
    { in: 'media/webview.css', out: 'webview' },
  ],
  target: 'es2022',
  loader: { '.ttf': 'dataurl' },
});
const inputs = (await Promise.all([node, sqlite, extension, page])).flatMap(({ metafile }) =>
  Object.keys(metafile.inputs),
);
await writeFile(join(outdir, 'THIRD-PARTY-NOTICES.txt'), await noticesFor(root, inputs));
writeBundles(root, join(outdir, 'l10n'));
await copyFile(join(root, 'node_modules/sql.js/dist/sql-wasm.wasm'), join(outdir, 'sql-wasm.wasm'));
await copyFile(join(root, 'node_modules/@sqlite.org/sqlite-wasm/dist/sqlite3.wasm'), join(outdir, 'sqlite3.wasm'));
