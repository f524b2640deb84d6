import { basename, resolve } from 'node:path';
import { buildSync } from 'esbuild';

/** What is measured is bundled as the product is: a TypeScript loader has a thread and a heap of its own. */
export function bundled(entry: string): string {
  const outfile = resolve('.cache', 'bench', `${basename(entry, '.ts')}.cjs`);
  buildSync({
    entryPoints: [entry],
    outfile,
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    logLevel: 'error',
  });
  return outfile;
}
