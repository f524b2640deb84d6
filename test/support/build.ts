import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** Builds a private copy of the product, so that tests run the real bundles and two runs never share one. */
export default function setup() {
  mkdirSync('.cache', { recursive: true });
  const root = mkdtempSync(resolve('.cache', 'test-build-'));
  execFileSync(process.execPath, ['esbuild.mjs', '--out', join(root, 'dist')], { stdio: 'inherit' });
  cpSync('resources', join(root, 'resources'), { recursive: true });
  process.env.SPOTTER_TEST_ROOT = root;
  return () => rmSync(root, { recursive: true, force: true });
}
