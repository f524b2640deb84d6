import { writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { build, transform } from 'esbuild';

/**
 * Builds one entry as CommonJS files that part at each `import()`. esbuild splits only ES modules, and VS Code applies
 * its proxy settings only to what is required. Each `import()` becomes a call of src/base/workers/load-chunks.ts.
 * @param {string} name
 * @param {string} entry
 * @param {import('esbuild').BuildOptions & { metafile: true }} options
 */
export async function buildInChunks(name, entry, options) {
  const result = await build({
    ...options,
    entryPoints: { [name]: entry },
    chunkNames: `${name}-[hash]`,
    format: 'esm',
    splitting: true,
    sourcemap: 'inline',
    write: false,
  });
  const needs = new Map(
    Object.entries(result.metafile.outputs).map(([file, { imports }]) => [
      basename(file),
      imports
        .filter(({ kind, external }) => kind === 'import-statement' && !external)
        .map(({ path }) => basename(path)),
    ]),
  );
  /** @type {(file: string) => string[]} */
  const inOrder = (file) => [...new Set([...(needs.get(file) ?? []).flatMap(inOrder), file])];
  for (const { path, text } of result.outputFiles) {
    const { code, map } = await transform(text, {
      format: 'cjs',
      platform: 'node',
      target: options.target,
      minify: true,
      sourcemap: 'external',
      supported: { 'dynamic-import': true },
    });
    const loading = code.replace(/\bimport\("([^"]+)"\)/g, (_, /** @type {string} */ target) =>
      needs.has(basename(target))
        ? `require("./load-chunks.js").loadChunks(${JSON.stringify(inOrder(basename(target)))})`
        : `Promise.resolve(require("${target}"))`,
    );
    await writeFile(path, `${loading}//# sourceMappingURL=${basename(path)}.map\n`);
    await writeFile(`${path}.map`, map);
  }
  return result;
}
