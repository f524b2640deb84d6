import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { typedCall } from '../../src/conversation/typed-call';
import { junitOf } from '../../src/features/cases/junit';
import { requireJunitTarget } from '../../src/hosts/cli/cases/junit-file';
import { runOptionsOf } from '../../src/hosts/cli/options';
import { open } from '../support/agent';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';

test("--set keeps the type of the file's value", async () => {
  const file = join(scratchFolder(), 'own.agent.yaml');
  writeFileSync(
    file,
    `spotter: 1
name: own
model: { provider: script }
context: { uid: 7, admin: true, zip: "007" }
tools:
  - { name: look, description: Looks., sql: SELECT 1, authorize: { sql: SELECT 1 WHERE $uid >= 5 OR $other = 1 } }
`,
  );
  const { controller } = open(file);
  const given = (...set: string[]) => runOptionsOf(controller, { set });
  const options = await given('uid=1', 'admin=False', 'zip=010', 'other=2');
  expect(options.context).toEqual({ uid: 1, admin: false, zip: '010', other: '2' });
  const { outcome } = await controller.tryCall(typedCall('look', '{}'), options, new AbortController().signal);
  expect(outcome).toBe('unauthorized');
  expect((await given('uid=')).context).toEqual({ uid: '' });
  for (const wrong of ['uid=ana', 'uid=0x10', 'uid=1e999', 'uid=9007199254740993', 'admin=no']) {
    await expect(given(wrong)).rejects.toThrow('as in the agent file');
  }
});

test('--junit replaces only a report or an empty file', async () => {
  const cwd = scratchFolder();
  const file = join(cwd, 'own.cases.yaml');
  for (const text of ['', junitOf([], [], String), '\ufeff<!-- old -->\r\n<testsuite name="a"/>']) {
    writeFileSync(file, text);
    await expect(requireJunitTarget(file)).resolves.toBeUndefined();
  }
  await expect(requireJunitTarget(cwd)).rejects.toThrow('not a JUnit report');
  writeFileSync(file, '# <testsuites>');
  const { status, stderr } = await start(process.execPath, [join(dist, 'cli.js'), 'test', '--junit', file], { cwd })
    .result;
  expect([status, readFileSync(file, 'utf8')]).toEqual([2, '# <testsuites>']);
  expect(stderr).toContain('not a JUnit report');
});

test('piped UTF-16 with no byte order mark is refused', async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'own.agent.yaml'), 'spotter: 1\nname: own\nmodel: { provider: script }\n');
  const input = Buffer.from('Hello', 'utf16le').toString();
  const words = [join(dist, 'cli.js'), 'run', 'own.agent.yaml', '-'];
  const { status, stderr } = await start(process.execPath, words, { cwd, input }).result;
  expect([status, stderr]).toEqual([2, expect.stringContaining('UTF-16 with no byte order mark')]);
});
