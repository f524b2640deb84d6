import { defineConfig } from 'vitest/config';
import editor from '../editor/vitest.config.mts';

export default defineConfig({ ...editor, test: { ...editor.test, include: ['test/pictures/make.ts'] } });
