import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { endless } from '../../database/support';
import { done, expectGone, pidsIn } from '../processes/support';
import { openTools } from './support';

const pid = 'return process.pid';
const hang = "fs.writeFileSync('pids.json', JSON.stringify([process.pid])); await new Promise(() => {})";
const error = (text: string) => ({ kind: 'error', message: expect.stringContaining(text) });

test.for<[string, string, object]>([
  ['an exit', "console.log('Bye'); process.exit(3)", { ...error('exit code 3'), log: 'Bye' }],
  ['a kill', "process.kill(process.pid, 'SIGKILL')", error('ended before')],
  [
    'a throw from a timer',
    `setTimeout(() => { throw new Error('Late') }); ${hang}`,
    { log: expect.stringContaining('Late') },
  ],
  ['a huge result', "return 'x'.repeat(17e6)", error('Ask for less')],
  ['a circular result', 'const a = {}; a.a = a; return a', error('circular')],
])('after %s, the next call works', async ([, bad, expected]) => {
  const { call } = openTools({ bad, good: "return 'fine'" });
  expect(await call('bad')).toMatchObject({ kind: 'error', ...expected });
  expect(await call('good')).toEqual({ kind: 'done', text: 'fine' });
});

test.for([
  ['a busy loop', 'for (;;);'],
  ['an endless flood', "for (;;) console.log('x'.repeat(1000));"],
  ['an endless query', `await db.one('${endless}').catch(() => {})`],
])('%s times out, and its process ends', async ([, bad]) => {
  const { call } = openTools({ bad, pid, query: "return db.one('SELECT 1 a')" });
  const before = Number(done(await call('pid')).text);
  const outcome = await call('bad', {}, { seconds: 0.2 });
  expect(outcome.kind).toBe('timeout');
  expect(outcome.log?.length ?? 0).toBeLessThan(10_000);
  await expectGone([before]);
  expect(done(await call('query')).structured).toEqual({ a: 1 });
});

test('output goes to the log of its own call, input is empty, and credentials are absent', async () => {
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'dummy');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { call } = openTools({
    noisy: `fs.writeSync(1, '{"value":1}\\n'); console.log('.'.repeat(2e6)); process.stdout.write('The end');
      return [fs.readFileSync(0, 'utf8'), process.env.AWS_SECRET_ACCESS_KEY];`,
    quiet: '',
  });
  const log = expect.stringMatching(/^\{"value":1\}\n\.+\n\[\d+ characters left out\]\n\.+\nThe end$/);
  expect(await call('noisy')).toMatchObject({ text: '["",null]', log });
  expect(await call('quiet')).toEqual({ kind: 'done', text: 'null', structured: null });
});

test('Stop reaches the running call, and a waiting call never runs', async () => {
  const { call, folder } = openTools({
    hang: `signal.onabort = () => console.log(signal.reason.name); ${hang}`,
    mark: "fs.appendFileSync('marks', 'x'); return fs.readFileSync('marks', 'utf8')",
  });
  const [running, waiting] = [new AbortController(), new AbortController()];
  const first = call('hang', {}, { signal: running.signal });
  const second = call('mark', {}, { signal: waiting.signal });
  const pids = await pidsIn(join(folder, 'pids.json'));
  waiting.abort();
  expect(await second).toEqual({ kind: 'cancelled' });
  running.abort();
  expect(await first).toEqual({ kind: 'cancelled', log: 'AbortError' });
  await expectGone(pids);
  expect(done(await call('mark')).text).toBe('x');
});

test('calls take turns in one process', async () => {
  const { call } = openTools({
    next: 'const seen = globalThis.count ?? 0; await new Promise((go) => setTimeout(go, 20)); return globalThis.count = seen + 1',
  });
  const outcomes = await Promise.all([call('next'), call('next'), call('next')]);
  expect(outcomes.map((outcome) => done(outcome).text)).toEqual(['1', '2', '3']);
});

test('an idle process ends, and so does a busy one on dispose', async () => {
  const { call, host, folder } = openTools({ pid, hang }, { idleSeconds: 0.05 });
  await expectGone([Number(done(await call('pid')).text)]);
  const running = call('hang');
  const pids = await pidsIn(join(folder, 'pids.json'));
  await host.dispose();
  await expectGone(pids);
  expect([await running, await call('pid')]).toEqual([{ kind: 'cancelled' }, { kind: 'cancelled' }]);
});
