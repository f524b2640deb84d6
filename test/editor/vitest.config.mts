import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: {
    include: ['test/editor/**/*.test.ts'],
    setupFiles: ['test/support/environment.ts'],
    // Each file starts heavy processes of its own.
    fileParallelism: false,
    expect: { poll: { timeout: 30_000, interval: 100 } },
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
