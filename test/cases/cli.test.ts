import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseStringPromise } from 'xml2js';
import { stages } from '../../src/features/cases/case';
import { useModelServer } from '../support/agent';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';
import { askR002, copyGym, lookUp, replaceIn } from '../support/gym';
import { writeCases } from './support';

const handWritten = `spotter: 1
agent: gimnasio.agent.yaml
cases:
  - name: duración de R002
    ask: ¿Cuánto dura la rutina R002?
    approve: true
    expect:
      calls:
        - { tool: consultar_rutina, input: { rutina_id: R002 } }
      never: [cancelar_inscripcion]
      answer: { contains: ["8"], excludes: ["R003"] }
      database:
        - { sql: SELECT count(*) FROM rutinas, rows: [[3]] }
`;
const good = [{ calls: [lookUp('R002')] }, { text: 'Dura 8 semanas.' }];

function inFolder(fill?: (folder: string) => unknown) {
  const cwd = scratchFolder();
  fill?.(cwd);
  return {
    cwd,
    spotter: (...words: string[]) => start(process.execPath, [join(dist, 'cli.js'), ...words], { cwd }).result,
  };
}

test('both examples pass with no key, and the contracts example fails once at each stage', async () => {
  const { spotter } = inFolder();
  await Promise.all(['gym', 'contracts'].map((name) => spotter('init', name, '--example', name)));
  const [all, six] = await Promise.all([
    spotter('test', '--json'),
    spotter('test', 'contracts/fallos.cases.yaml', '--json', '--keep'),
  ]);
  expect(all.status).toBe(0);
  expect(all.json.cases).toEqual(
    Array(11).fill(expect.objectContaining({ status: 'passed', stage: null, model: 'scripted', replayed: true })),
  );
  expect(all.stderr).toContain('fallos.cases.yaml');
  expect(six.status).toBe(1);
  expect(six.json.cases.map(({ stage, difference }) => [stage, difference])).toEqual(
    stages.map((stage) => [stage, null]),
  );
  expect((await spotter('show', 'contracts/contratos.agent.yaml', six.json.cases[4].branch)).stdout).toContain(
    'mantenimiento',
  );
});

test('a case written by hand asks for a recording, then replays it, then goes stale', async () => {
  const server = await useModelServer();
  const { cwd, spotter } = inFolder(copyGym);
  writeFileSync(join(cwd, 'own.cases.yaml'), handWritten);
  const run = (...flags: string[]) => spotter('test', 'own.cases.yaml', ...flags);
  expect(await run()).toMatchObject({ status: 1, stdout: expect.stringContaining('spotter test --record') });
  server.reply(...good);
  expect((await run('--record')).status).toBe(0);
  expect((await run('--json')).json.cases).toMatchObject([
    { name: 'duración de R002', status: 'passed', runs: 1, passes: 1, stage: null },
  ]);
  writeFileSync(
    join(cwd, 'gimnasio.script.yaml'),
    'spotter: 1\nturns: [{ ask: "¿Cuánto dura la rutina R002?", replies: [{ text: Ocho }] }]',
  );
  expect((await run('--model', 'script', '--json')).json.cases).toMatchObject([{ stage: 'need', replayed: false }]);
  replaceIn(join(cwd, 'gimnasio.agent.yaml'), 'breve y amable', 'breve');
  const stale = await run();
  expect(stale.status).toBe(1);
  expect(stale.stdout).toMatch(/- Eres .* breve y amable\.\n +\+ Eres .* breve\./);
  expect(server.requests).toHaveLength(2);
  expect(readdirSync(cwd)).not.toContain('.spotter');
});

test('repeats give a pass rate and a cost for each model, and the report is XML whatever was said', async () => {
  const server = await useModelServer();
  const { cwd, spotter } = inFolder(copyGym);
  writeCases(cwd, [{ name: 'a <b> & "c"', ask: askR002, expect: { answer: { contains: ['8'] } } }]);
  const usage = { inputTokens: 1000, outputTokens: 100 };
  server.reply(...['8', ']]></failure>\u0000\u001b[2J\ud800', '8', '8'].map((text) => ({ text, usage })));
  const flags = ['--live', '--repeat', '4', '--model', 'bedrock', '--model', 'script', '--junit', 'out/report.xml'];
  const { status, stdout } = await spotter('test', 'own.cases.yaml', ...flags);
  expect(status).toBe(1);
  expect(stdout).toMatch(/3\/4 75% \(30–95%\) +4\/4 100% \(51–100%\)/);
  expect(stdout).toContain('4,000 in, 400 out · $0.0066');
  const xml = readFileSync(join(cwd, 'out', 'report.xml'), 'utf8');
  expect(`${xml}${stdout}`.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  const { testsuites } = await parseStringPromise(xml);
  expect(testsuites.$).toMatchObject({ tests: '2', failures: '1', errors: '0' });
  const [failed, passed] = testsuites.testsuite[0].testcase;
  expect(failed.failure[0]).toMatchObject({
    $: { type: 'interpretation' },
    _: expect.stringContaining(']]></failure>\\u0000'),
  });
  expect(passed.$.name).toBe('a <b> & "c" [scripted]');
});

test('shards share out the cases, and a turn is saved from the command line', async () => {
  const { spotter } = inFolder(copyGym);
  const { branch } = (await spotter('run', 'gimnasio.agent.yaml', askR002, '--model', 'script', '--json')).json;
  expect((await spotter('save-case', 'gimnasio.agent.yaml', branch, '--dry-run')).stdout).toContain('socios: 3 rows');
  const saved = await spotter('save-case', 'gimnasio.agent.yaml', branch, '--name', 'mío', '--json');
  expect(saved.json).toMatchObject({ saved: true, result: { status: 'passed' } });
  const shards = await Promise.all(['1/2', '2/2'].map((shard) => spotter('test', '--shard', shard, '--json')));
  const names = shards.map(({ json }) => json.cases.map(({ name }) => name));
  expect(names.map(({ length }) => length)).toEqual([3, 3]);
  expect(new Set(names.flat()).size).toBe(6);
});

test('a bad file or a wrong call exits with 2, and the other files still run', async () => {
  const { cwd, spotter } = inFolder(copyGym);
  writeFileSync(join(cwd, 'own.cases.yaml'), handWritten.replace('never', 'nevr'));
  writeFileSync(join(cwd, 'other-tool.cases.yaml'), 'cases: 3\n');
  const [bad, shard, none, unasked, unnamed] = await Promise.all([
    spotter('test'),
    spotter('test', '--shard', '3/2'),
    spotter('test', 'gimnasio.cases'),
    spotter('test', 'gimnasio.cases.yaml', '--model', 'bedrock:no-such-model'),
    spotter('test', 'gimnasio.cases.yaml', '--case', 'Ana', '--case', 'Anna'),
  ]);
  expect(bad).toMatchObject({ status: 2, stdout: expect.stringContaining('5 passed') });
  expect(bad.stderr).toMatch(/^own\.cases\.yaml:10:7: .* Did you mean "never"\?.*\n$/);
  expect([shard, none, unasked, unnamed].map(({ status }) => status)).toEqual([2, 2, 2, 2]);
  expect([unasked.stderr, unnamed.stderr]).toEqual([
    expect.stringContaining('--live'),
    expect.stringContaining('"Anna"'),
  ]);
  expect(none.stderr).toContain('There is no case to run');
});
