import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: {
    include: ['test/install/**/*.test.ts'],
    setupFiles: ['test/support/environment.ts'],
    // Each file starts heavy processes of its own.
    fileParallelism: false,
    testTimeout: 400_000,
    hookTimeout: 400_000,
  },
});
