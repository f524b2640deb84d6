import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as tick } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { shareOf } from '../../src/features/resample/choices';
import { checkedTimes, planResample } from '../../src/features/resample/plan';
import { resampleReport, resampleResult } from '../../src/features/resample/report';
import { sample } from '../../src/features/resample/sampling';
import { resampleView } from '../../src/features/resample/view';
import { openGym } from '../support/agent';
import { start } from '../support/cli';
import { dist } from '../support/files';
import { askR002, enrol, lookUp, replaceIn } from '../support/gym';

const usage = { inputTokens: 1000, outputTokens: 100 };
const editPrompt = (file: string) => replaceIn(file, 'system: |\n', 'system: |\n  No uses herramientas.\n');

async function recordedGym() {
  const gym = await openGym();
  gym.server.reply({ calls: [lookUp('R002')] }, { text: 'Ocho.' });
  const { steps, branch } = await gym.ask(askR002);
  const resample = async (
    key: string,
    times: number,
    { tallies = new Map(), abort = new AbortController(), model = undefined } = {},
  ) => {
    const plan = await planResample(gym.controller, key, model);
    await sample(plan, tallies, gym.controller, { times, signal: abort.signal, onProgress() {} });
    const findings = resampleResult(plan, tallies);
    return { ...resampleReport(plan, findings, abort.signal.aborted), view: resampleView(plan, findings) };
  };
  return { ...gym, steps, branch, resample, log: (await gym.controller.open(branch)).file };
}

test('the recorded request is sent again exactly, its choices are counted, and the log stays as it was', async () => {
  const { server, steps, resample, log } = await recordedGym();
  const before = readFileSync(log);
  const reordered = { name: 'inscribir_socio', input: { rutina_id: 'R003', socio_id: 'S001' } };
  const replies = [
    { calls: [enrol('S001', 'R003')] },
    { calls: [reordered] },
    { calls: [enrol('S002', 'R003')] },
    { text: 'Ocho.' },
    { text: 'Och', stopReason: 'max_tokens' },
  ];
  server.reply(...replies.map((reply) => ({ ...reply, usage })));
  const { recorded, today, shift, cautions } = await resample(steps[2].id, 5);
  expect(server.requests.slice(2).map(({ input }) => input)).toEqual(Array(5).fill(server.requests[1].input));
  expect([today, shift]).toEqual([null, null]);
  expect(recorded).toMatchObject({
    replies: 5,
    failed: 0,
    usage: { inputTokens: 5000, outputTokens: 500 },
    cost: expect.closeTo(0.00825, 6),
  });
  expect(recorded.choices[0]).toMatchObject({
    tools: ['inscribir_socio'],
    count: 3,
    variants: [{ count: 2 }, { count: 1 }],
  });
  expect(recorded.choices.map(({ kind }) => kind).sort()).toEqual(['answer', 'call', 'unusable']);
  expect(cautions).toEqual([expect.stringContaining('missing from 5 replies could still come up 43%')]);
  expect(readFileSync(log)).toEqual(before);
});

test('after an edit only the new side is asked, and a shift is claimed only beyond chance', async () => {
  const { server, steps, resample, file } = await recordedGym();
  const obedient = ({ input }) =>
    input.system[0].text.includes('No uses') ? { text: 'No sé.' } : { calls: [lookUp('R002')] };
  server.reply(...Array(12).fill(obedient));
  const tallies = new Map();
  replaceIn(file, 'duracion_semanas FROM', 'duracion_semanas + 0 AS duracion_semanas FROM');
  expect((await resample(`${steps[0].id}.0`, 2, { tallies })).today).toBeNull();
  editPrompt(file);
  const few = await resample(steps[0].id, 2, { tallies });
  expect([server.pending, few.shift]).toEqual([8, 'unclear']);
  expect(few.agentFile).toEqual([{ part: 'prompt', diff: expect.stringContaining('+ No uses herramientas.') }]);
  const more = await resample(steps[0].id, 6, { tallies });
  expect([server.pending, more.shift]).toEqual([0, 'clear']);
  expect(
    more.view.rows.map(({ label, badges, shares }) => [label, ...badges, ...shares.map(({ text }) => text)]),
  ).toEqual([
    ['consultar_rutina', 'shifted', '6 of 6', '0 of 6'],
    ['{"rutina_id":"R002"}', 'in the conversation', 'shifted', '6 of 6', '0 of 6'],
    ['Answers with no tool', 'shifted', '0 of 6', '6 of 6'],
    ['No sé.', '0 of 6', '6 of 6'],
  ]);
});

test('a throttled call is retried, a failed one is counted apart, and a model that cannot be used is given up', async () => {
  const { server, steps, resample, waits } = await recordedGym();
  const error = (status: number, name: string) => ({ error: { status, name, message: 'No.' } });
  server.reply(error(429, 'ThrottlingException'), error(400, 'ValidationException'), { text: 'Sí.' }, { text: 'Sí.' });
  expect((await resample(steps[0].id, 3)).recorded).toMatchObject({ replies: 2, failed: 1, choices: [{ count: 2 }] });
  expect(waits).toEqual([1000]);
  server.reply(...Array(50).fill(error(403, 'AccessDeniedException')));
  expect(await resample(steps[0].id, 50)).toMatchObject({ recorded: { replies: 0, failed: 4, choices: [] } });
});

test('stopping keeps what has arrived, and sends no more', async () => {
  const { server, steps, resample } = await recordedGym();
  server.reply({ text: 'Sí.' }, ...Array(9).fill({ text: 'Casi', fault: 'stall' }));
  const abort = new AbortController();
  const running = resample(steps[0].id, 10, { abort });
  await expect.poll(() => server.pending, { timeout: 20_000 }).toBe(5);
  abort.abort();
  expect(await running).toMatchObject({ cancelled: true, recorded: { replies: 1, failed: 0 } });
  expect(server.pending).toBe(5);
});

test('a chosen model answers on both sides, a local one a call at a time', async () => {
  const { controller, steps, resample, file } = await recordedGym();
  replaceIn(file, 'temperature: 0.3', 'temperature: 0');
  const loads: number[] = [];
  let load = 0;
  controller.ports.providers.local.call = async () => {
    loads.push(++load);
    await tick();
    load--;
    return { reply: { blocks: [{ text: 'Sí.' }], stopReason: 'end_turn' } };
  };
  const { shift, cautions } = await resample(steps[0].id, 3, { model: { provider: 'local' } });
  expect([loads, shift]).toEqual([[1, 1, 1, 1, 1, 1], 'none']);
  expect(cautions.join('\n')).toMatch(/temperature 0.*recorded with bedrock/s);
});

test('a stop before a model call can be resampled and stays held, and no other place can', async () => {
  const gym = await recordedGym();
  const held = await gym.ask('Hola', undefined, { stepping: true });
  const { id } = await gym.stop(held.branch);
  gym.server.reply({ text: 'Buenas.' });
  expect((await gym.resample(id, 1)).recorded.choices).toMatchObject([{ kind: 'answer' }]);
  expect((await gym.stop(held.branch)).id).toBe(id);
  await expect(gym.resample(gym.steps[1].id, 1)).rejects.toThrow(`Resample ${gym.steps[0].id}, the model step`);
  await expect(gym.resample(held.questions[0].id, 1)).rejects.toThrow('Only a model step');
  await expect(gym.resample('nope', 1)).rejects.toThrow('has no step "nope"');
});

test.for(['0', '101', '2.5', '1e1', '', 'ten', -1])('%j is not a number of times', (times) => {
  expect(() => checkedTimes(times)).toThrow('a whole number from 1 to 100');
});

test('the range of a share is the Wilson interval', () => {
  const near = (...bounds: number[]) => bounds.map((bound) => expect.closeTo(bound, 3));
  expect([shareOf(0, 10).interval, shareOf(8, 10).interval]).toEqual([near(0, 0.2775), near(0.4902, 0.9433)]);
});

test('the command labels a scripted model, and exits with 1 when calls failed', async () => {
  const { file, folder, steps, server } = await recordedGym();
  editPrompt(file);
  server.reply({ error: { status: 400, name: 'ValidationException', message: 'No.' } }, { text: 'Sí.' });
  const resample = (...rest: string[]) =>
    start(process.execPath, [join(dist, 'cli.js'), 'resample', file, steps[0].id, ...rest], { cwd: folder }).result;
  const [scripted, failing] = await Promise.all([
    resample('--model', 'script', '--times', '3'),
    resample('--times', '1', '--json'),
  ]);
  expect([scripted.status, failing.status]).toEqual([0, 1]);
  expect(scripted.stdout).toMatch(/3 of 3 \S+ +3 of 3 \S+ +consultar_rutina.*A scripted model reads no prompt/s);
  expect(failing.json.recorded.failed + failing.json.today.failed).toBe(1);
});
