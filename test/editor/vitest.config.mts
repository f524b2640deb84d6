import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { patienceMs } from './pace.mts';

export default defineConfig({
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: {
    include: ['test/editor/**/*.test.ts'],
    setupFiles: ['test/support/environment.ts'],
    // Each file starts heavy processes of its own.
    fileParallelism: false,
    expect: { poll: { timeout: patienceMs, interval: 100 } },
    testTimeout: 15 * patienceMs,
    hookTimeout: 10 * patienceMs,
    // No test may depend on another. The seed is printed, and `--sequence.seed` repeats an order.
    sequence: { shuffle: { tests: true } },
  },
});
