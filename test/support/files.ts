import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** The built product: `dist` and `resources`. */
export const productRoot = process.env.SPOTTER_TEST_ROOT ?? process.cwd();
export const dist = join(productRoot, 'dist');

/** A folder for one test. Its name has a space and an accent, as users' folders do. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'spotter año ')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
