import { existsSync } from 'node:fs';
import { copyFile, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('.', import.meta.url));
const { values } = parseArgs({ options: { out: { type: 'string' } } });
const outdir = values.out ?? join(root, 'dist');

/** Each heavy library has a bundle of its own, so that it loads only when it is needed. */
const nodeBundles = {
  extension: 'src/extension.ts',
  cli: 'src/cli/main.ts',
  bedrock: 'src/providers/bedrock/client.ts',
  'database-worker': 'src/database/worker.ts',
  'schema-worker': 'src/tools/schema-worker.ts',
  'local-model': 'src/providers/local/child.ts',
};

await rm(outdir, { recursive: true, force: true });
await mkdir(outdir, { recursive: true });
await build({
  absWorkingDir: root,
  entryPoints: Object.fromEntries(Object.entries(nodeBundles).filter(([, file]) => existsSync(join(root, file)))),
  outdir,
  bundle: true,
  minify: true,
  keepNames: true,
  sourcemap: 'linked',
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  mainFields: ['module', 'main'],
  external: ['vscode', 'node-llama-cpp'],
  logLevel: 'warning',
});
await copyFile(join(root, 'node_modules/sql.js/dist/sql-wasm.wasm'), join(outdir, 'sql-wasm.wasm'));
