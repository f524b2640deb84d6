import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readOwnCode } from '../../../src/features/export/project/own-code';
import { writeFiles } from '../processes/support';
import { openModule } from './support';

const esm = (specifier: string) =>
  `import { word } from '${specifier}'; export const say = { description: '', run: () => word };`;
const word = (text: string) => `export const word: string = '${text}';`;
const config = (compilerOptions: object, rest = {}) => JSON.stringify({ compilerOptions, ...rest });

test.for([
  ['tools.ts', esm('@/lib/word')],
  ['tools.mjs', esm('@/lib/word.js')],
  ['tools.cjs', `exports.say = { description: '', run: () => require('@/lib/word').word };`],
])('%s follows inherited paths, and an edit to the file or to the paths', async ([name, source]) => {
  const { call, folder } = openModule({
    [name]: source,
    'tsconfig.json': '\ufeff{ // A comment\n "extends": ["missing-package", "./config/base"], }',
    'config/base.json': config({ paths: { '*': ['../wrong/*'], '@/*': ['../none/*', '../src/*'] } }),
    'src/lib/word.ts': word('one'),
    'next/lib/word.ts': word('three'),
  });
  expect(await call('say')).toMatchObject({ text: 'one' });
  writeFiles(folder, { 'src/lib/word.ts': word('two') });
  expect(await call('say')).toMatchObject({ text: 'two' });
  writeFiles(folder, { 'config/base.json': config({ baseUrl: '../next', paths: { '@/*': ['*'] } }) });
  expect(await call('say')).toMatchObject({ text: 'three' });
});

test("baseUrl can come from a package's configuration", async () => {
  const { call } = openModule({
    'src/tools.ts': esm('lib'),
    'tsconfig.json': config({}, { extends: '@acme/config/base.json' }),
    'node_modules/@acme/config/base.json': config({ baseUrl: `\${configDir}/src` }),
    'src/lib/index.ts': word('found'),
  });
  expect(await call('say')).toMatchObject({ text: 'found' });
});

test.for([
  '{ "compilerOptions": [',
  config({ paths: { '*': ['types/*.d.ts'], a: 1 } }, { extends: './tsconfig.json' }),
])('a package still loads beside %s', async (text) => {
  const { call } = openModule({
    'tools.ts': esm('words'),
    'tsconfig.json': text,
    'types/words.d.ts': 'export const word: string;',
    'node_modules/words/index.js': "exports.word = 'package';",
  });
  expect(await call('say')).toMatchObject({ text: 'package' });
});

test('an export tells an alias from a package, and from a type', async () => {
  const { folder } = openModule({
    'tools.ts': `import type { A } from 'lib/types'; import 'zod'; ${esm('lib/word')}`,
    'tsconfig.json': config({ baseUrl: '.' }),
    'lib/word.ts': word(''),
    'lib/types.ts': '',
  });
  const code = await readOwnCode([join(folder, 'tools.ts')], 'typescript');
  expect(code).toMatchObject({ aliases: ['lib/word'], packages: ['zod'] });
});
