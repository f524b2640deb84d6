import { cpSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useCaseEnvironment, verdicts } from '../cases/support';
import { open } from '../support/agent';
import { later, start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';
import { replaceIn } from '../support/gym';

// These files stand for what users have stored. When a test here fails, mend the code: never make them again.
const fixture = join('test', 'fixtures', 'format-1-authors');
const reports = JSON.parse(readFileSync(join(fixture, 'reports.json'), 'utf8'));

function stored() {
  const folder = scratchFolder();
  cpSync(fixture, folder, { recursive: true });
  renameSync(join(folder, 'store'), join(folder, '.spotter'));
  return folder;
}

test.each([
  ['played', 'user', ['1|Buy rice', '2|Milk'], '2|Milk'],
  ['imported', 'import', ['1|Buy rice'], '2|Bread'],
  ['session', 'import', ['1|Buy rice', '2|Tea'], '2|Tea'],
])('the format-1 conversation "%s" opens whole, goes on, and reruns its call', async (name, author, notes, added) => {
  const { report, rows, ask, run, controller } = open(join(stored(), 'notes.agent.yaml'));
  const { branch, steps } = reports[name];
  expect(await report(branch)).toMatchObject(reports[name]);
  expect([steps[0].author, await rows(branch, 'notes')]).toEqual([author, notes]);
  expect((await controller.open(branch)).damagedLines).toEqual([]);
  expect((await ask('Anything else?', branch)).answer).toBe('Nothing to add.');
  const again = await run({ kind: 'rerun', step: steps[1].id }, { approvals: 'grant' });
  expect(await rows(again.branch, 'notes')).toEqual(['1|Buy rice', added]);
});

test('a format-1 log is left as it is, and names the newer format before its first new event', async () => {
  const folder = stored();
  const { branch } = reports.played;
  const file = join(folder, '.spotter', 'conversations', 'notes.agent.yaml', `${branch}.jsonl`);
  const before = readFileSync(file, 'utf8');
  await open(join(folder, 'notes.agent.yaml')).ask('Anything else?', branch);
  const after = readFileSync(file, 'utf8');
  expect(after.startsWith(`${before}{"spotter":3,"conversation":"${branch}"}\n`)).toBe(true);
  expect(after.match(/^\{"spotter"/gm)).toHaveLength(2);
  expect((await open(join(folder, 'notes.agent.yaml')).report(branch)).answer).toBe('Nothing to add.');
});

test('a format-1 case replays from its recording on its pinned data', async () => {
  const folder = stored();
  // A script would be played. This model has no account, so only the recording can answer.
  replaceIn(join(folder, 'notes.agent.yaml'), 'provider: script', 'provider: bedrock, id: absent');
  writeFileSync(join(folder, 'notes.sql'), 'CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT);');
  const results = await useCaseEnvironment().runFile(join(folder, 'notes.cases.yaml'));
  expect([verdicts(results), results[0].isReplay]).toEqual([['passed'], true]);
});

test('format-1 cases with masked dates replay on a later day, and recording them accepts no other rows', async () => {
  const cwd = scratchFolder();
  cpSync(join('test', 'fixtures', 'format-1-clock'), cwd, { recursive: true });
  const [agent, cases] = ['library.agent.yaml', 'library.cases.yaml'].map((name) => join(cwd, name));
  const onALaterDay = async () => {
    const { json } = await start(process.execPath, [join(dist, 'cli.js'), 'test', '--json'], { cwd, env: later })
      .result;
    return json.cases.map(({ status }) => status);
  };
  expect(await onALaterDay()).toEqual(['passed', 'passed']);
  replaceIn(agent, 'provider: script', 'provider: bedrock, id: absent');
  expect(await onALaterDay()).toEqual(['passed', 'passed']);

  const record = async () =>
    verdicts(await useCaseEnvironment().runFile(cases, { mode: 'record', models: () => [{ provider: 'script' }] }));
  replaceIn(agent, 'SELECT id, title,', 'SELECT id, upper(title) AS title,');
  expect([await onALaterDay(), await record()]).toEqual([
    ['stale', 'stale'],
    ['execution', 'execution'],
  ]);
  replaceIn(agent, 'upper(title) AS title', 'title');
  replaceIn(agent, 'Book {id}: {title}, at', 'No. {id} is {title}, for');
  expect([await record(), await onALaterDay()]).toEqual([
    ['passed', 'passed'],
    ['passed', 'passed'],
  ]);
});
