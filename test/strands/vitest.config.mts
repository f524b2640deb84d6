import { mergeConfig } from 'vitest/config';
import python from '../python/vitest.config.mts';

const config = mergeConfig(python, {
  test: { maxWorkers: 2, globalSetup: ['test/postgres/support/shared-server.ts'] },
});
config.test.include = ['test/strands/**/*.test.ts'];

export default config;
