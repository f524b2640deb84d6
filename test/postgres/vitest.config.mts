import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: {
    include: ['test/postgres/**/*.test.ts'],
    globalSetup: ['test/support/build.ts', 'test/postgres/support/shared-server.ts'],
    setupFiles: ['test/support/environment.ts'],
    maxWorkers: '100%',
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
