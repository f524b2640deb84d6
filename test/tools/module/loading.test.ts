import { expect, test } from 'vitest';
import { userError } from '../../database/support';
import { done, writeFiles } from '../processes/support';
import { openModule } from './support';

const tool = (value: string) => `{ description: 'Greets.', run: () => ${value} }`;
const packages = {
  'node_modules/old/index.js': "exports.old = 'h';",
  'node_modules/new/package.json': '{ "type": "module", "exports": { "import": "./main.js" } }',
  'node_modules/new/main.js': "export const modern = 'i';",
};

test.for<[string, Record<string, string>]>([
  [
    'TypeScript with packages of both kinds',
    {
      'tools.ts': `import type { Tool } from 'spotter/tools'; import { old } from 'old'; import { modern } from 'new';
        enum Gap { None = '' } await 0; export const greet: Tool = ${tool('old + Gap.None + modern')};`,
      ...packages,
    },
  ],
  [
    'relative imports in every spelling',
    {
      'tools.mts': `import { a } from './lib'; export const greet = ${tool('a')};`,
      'lib/index.ts': "import { b } from './b.js'; import data from '../i.json'; export const a: string = b + data.i;",
      'lib/b.ts': "export { c as b } from './c.cjs';",
      'lib/c.cts': "export const c: string = 'h';",
      'i.json': '{ "i": "i" }',
    },
  ],
  [
    'TypeScript that counts on CommonJS names',
    {
      'tools.ts': `import fs from 'node:fs'; export const greet = ${tool("require('old').old + fs.readFileSync(__dirname + '/i')")};`,
      'package.json': '{ "type": "commonjs" }',
      i: 'i',
      ...packages,
    },
  ],
  [
    'CommonJS TypeScript',
    {
      'tools.cts': `import text = require('./text.js'); export = { greet: ${tool('text.hi')} };`,
      'text.ts': "export const hi: string = 'hi';",
    },
  ],
  ['CommonJS', { 'tools.cjs': `module.exports = { greet: ${tool("require('old').old + 'i'")} };`, ...packages }],
  ['a CommonJS array', { 'tools.js': `module.exports = [{ name: 'greet', ...${tool("'hi'")} }];` }],
  ['an ES module with no package.json', { 'tools.js': `export default [{ name: 'greet', ...${tool("'hi'")} }];` }],
])('loads %s', async ([, files]) => {
  expect(await openModule(files).call('greet')).toEqual({ kind: 'done', text: 'hi' });
});

test('lists tools in the order written, once each, with their lines', async () => {
  const { list } = openModule({
    'tools.ts': `export const helper = () => 1;
      export const zebra = { description: 'Z', input: { type: 'object' }, output: { type: 'array' }, effects: 'outside', run() {} };
      export const apple = { name: 'renamed', description: 'A', run() {} };
      export default [zebra];`,
  });
  const revision = expect.any(String);
  expect(await list()).toEqual([
    {
      name: 'zebra',
      description: 'Z',
      input: { type: 'object' },
      output: { type: 'array' },
      effects: 'outside',
      line: 2,
      revision,
    },
    { name: 'renamed', description: 'A', input: { type: 'object', properties: {} }, line: 3, revision },
  ]);
});

test('an edit to any local file takes effect, and a mistake can be corrected', async () => {
  const { folder, list, call } = openModule({
    'tools.ts': `import { a } from './a'; export const greet = ${tool("import('./late').then(({ c }) => a + c)")};`,
    'a.cjs': '',
    'a.js': "exports.a = require('./b.cjs');",
    'b.cjs': "module.exports = '1';",
    'late.ts': "export const c = '1';",
  });
  const [first] = await list();
  expect(done(await call('greet')).text).toBe('11');
  expect(await list()).toEqual([first]);
  writeFiles(folder, { 'late.ts': "export const c = '2';" });
  expect(done(await call('greet')).text).toBe('12');
  writeFiles(folder, { 'b.cjs': '\nmodule.exports = ;' });
  expect(await call('greet')).toMatchObject({ kind: 'error', message: expect.stringContaining('b.cjs:2') });
  writeFiles(folder, { 'b.cjs': "module.exports = '2';" });
  expect((await list())[0].revision).not.toBe(first.revision);
  expect(done(await call('greet')).text).toBe('22');
  expect(await call('gone')).toMatchObject({ kind: 'error', message: expect.stringContaining('no tool named gone') });
});

test.for<[string, string, RegExp]>([
  ['tools.ts', 'const a: number = 1;\nconst b = ;', /tools\.ts:2:\d+: .*Correct the syntax/],
  ['tools.mjs', 'export {};\nconst b = ;', /tools\.mjs:2:\d+: .*Correct the syntax/],
  ['tools.ts', 'export {};\nthrow new Error("No key")', /tools\.ts:2: No key/],
  ['tools.ts', 'import "absent";', /'absent'.*install the package/],
  ['tools.ts', 'export const a = 1;', /exports no tools/],
  ['tools.ts', `export default [${tool('1')}];`, /has no name/],
  ['tools.ts', 'export const a = { run() {} };', /tools\.ts:1: a has no "description"/],
  ['tools.js', 'console.error("Bye"); process.exit(4);', /ended its process \(exit code 4\).*\nBye/],
])('explains %s with %j', async ([name, text, message]) => {
  await expect(openModule({ [name]: text }).list()).rejects.toEqual(userError(message));
});

test('an import that never ends is stopped', async () => {
  const { list } = openModule({ 'tools.js': 'for (;;);' }, { loadSeconds: 0.5 });
  await expect(list()).rejects.toEqual(userError(/took more than 0.5 seconds/));
});
