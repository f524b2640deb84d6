import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: [
      'test/editor/**',
      'test/model/**',
      'test/install/**',
      'test/python/**',
      'test/strands/**',
      'test/programs/**',
      'test/postgres/**',
    ],
    globalSetup: ['test/support/build.ts'],
    setupFiles: ['test/support/environment.ts'],
    // Most tests wait for a worker or a child process.
    maxWorkers: '100%',
    // These catch a hang, not slowness: a test that shares two slow cores with the editor's can take over a minute.
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
