import { mergeConfig } from 'vitest/config';
import python from '../python/vitest.config.mts';

const config = mergeConfig(python, { test: { maxWorkers: 2 } });
config.test.include = ['test/programs/**/*.test.ts'];

export default config;
