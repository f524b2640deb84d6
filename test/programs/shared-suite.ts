/** What must hold for every program, whatever it is written on. */
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse, parseDocument, stringify } from 'yaml';
import { type Program, titleOf } from './catalog';
import {
  applied,
  comparable,
  done,
  kettle,
  masked,
  ordersAt,
  placed,
  rerunEdited,
  stepNames,
  stepOf,
  use,
  useProject,
  uuidsIn,
} from './checks';
import { agentFile, Project } from './project';
import { keys, usage } from './service/api';
import { find, order, preamble, questions } from './service/model';

interface Recording {
  program: Program;
  project: Project;
  /** The user's database before the run. */
  bytes: Buffer;
  stderr: string;
  report;
  orderId: string;
}

const steps = ['model', 'place_order', 'model', 'find_product', 'model'];

/** Launches the program once. A test that changes anything works on a copy of its folder. */
function recorded(program: Program): Recording {
  const recording = { program } as Recording;
  beforeAll(async () => {
    const project = await Project.create(program);
    Object.assign(recording, { project, bytes: readFileSync(project.database) });
    const running = project.launch([questions.kettles]);
    const report = await done(running);
    const [orderId] = uuidsIn(project.service.requests.at(-1).results[0]);
    Object.assign(recording, { report, orderId, stderr: (await running).stderr });
  });
  afterAll(() => recording.project.dispose());
  return recording;
}

function recordTests(recording: Recording): void {
  test('record: its steps, messages and usage are those of the wire', () => {
    const { program, project, report, orderId } = recording;
    const { requests, refusals } = project.service;
    expect(refusals).toEqual([]);
    expect(requests.map(({ api, streams }) => [api, streams])).toEqual(Array(3).fill([program.api, program.streams]));
    const answer = `${placed(orderId)} ${kettle()}`;
    expect(report).toMatchObject({ status: 'answered', answer, exitCode: 0, branches: [report.branch], error: null });
    expect(report.steps).toMatchObject([
      { kind: 'model' },
      { kind: 'tool', ...order('A1', 2), outcome: 'ok' },
      { kind: 'model' },
      { kind: 'tool', ...find('A1'), outcome: 'ok' },
      { kind: 'model' },
    ]);
    const [first, second] = requests[2].entries.flatMap(({ call }) => call?.id ?? []);
    const result = (toolUseId: string, text: string) => ({ toolResult: { toolUseId, content: [{ text }] } });
    const said = report.messages.map(({ role, content }) => [
      role,
      ...content.filter((block) => !block.reasoningContent),
    ]);
    expect(said).toMatchObject([
      ['user', { text: questions.kettles }],
      ['assistant', { text: preamble }, { toolUse: { toolUseId: first, ...order('A1', 2) } }],
      ['user', result(first, placed(orderId))],
      ['assistant', { toolUse: { toolUseId: second, ...find('A1') } }],
      ['user', result(second, kettle())],
      ['assistant', { text: answer }],
    ]);
    // A chat stream has its usage only if the program asks for it.
    const { body } = requests[0];
    const isCounted = program.api !== 'Chat completions' || !body.stream || body.stream_options?.include_usage;
    const counts = { inputTokens: 3 * usage.inputTokens, outputTokens: 3 * usage.outputTokens };
    expect(report.usage).toEqual(isCounted ? counts : { inputTokens: null, outputTokens: null });
  });

  test('record: the service and the program get what they get without Spotter', async () => {
    const alone = await useProject(recording.program);
    const { status, stdout, stderr } = await alone.runAlone([questions.kettles]);
    expect(status, stderr).toBe(0);
    expect(recording.project.service.requests.map(comparable)).toEqual(alone.service.requests.map(comparable));
    for (const output of [stdout, recording.stderr]) expect(masked(output)).toContain(masked(recording.report.answer));
  });

  test('record: no key is stored', () => {
    const { folder } = recording.project;
    const stored = readdirSync(join(folder, '.spotter'), { recursive: true }).map((name) => join('.spotter', name));
    const files = [agentFile, ...stored].map((name) => join(folder, name)).filter((file) => statSync(file).isFile());
    const text = files.map((file) => readFileSync(file, 'latin1')).join('\n');
    expect(text).toContain(questions.kettles);
    expect(Object.values(keys).filter((key) => text.includes(key))).toEqual([]);
  });

  test("rows: they are on their step, and reach the user's file only by apply", async () => {
    const { report, orderId, bytes } = recording;
    expect(readFileSync(recording.project.database).equals(bytes)).toBe(true);
    const project = await use(recording.project.copy());
    expect(ordersAt(project, stepOf(report, 'place_order'))).toEqual([[orderId, 'A1', 2]]);
    expect(ordersAt(project, stepOf(report, 'find_product'))).toEqual([]);
    expect(project.orders()).toEqual([]);
    expect(await applied(project, report.branch)).toEqual([{ id: orderId, sku: 'A1', quantity: 2 }]);
  });

  test('rerun: an edited tool runs on the recorded rows and results, with no model call before it', async () => {
    const { report, orderId } = recording;
    const project = await use(recording.project.copy());
    const { rerun, requests } = await rerunEdited(project, report);
    const { system, tools, entries } = recording.project.service.requests[2];
    // Responses ties stored reasoning to the id of the next item, which a replayed reply does not have.
    const kept = entries.filter((entry) => recording.program.api !== 'Responses' || !('signature' in entry));
    const edited = kept.with(-1, { ...kept.at(-1), result: kettle('EUR') });
    expect(requests.map((sent) => [sent.system, sent.tools, sent.entries])).toEqual([[system, tools, edited]]);
    expect(rerun).toMatchObject({ status: 'answered', answer: `${placed(orderId)} ${kettle('EUR')}` });
    expect(rerun.branch).not.toBe(report.branch);
    expect(stepNames(rerun)).toEqual(steps);
    expect(project.orders()).toEqual([]);
    expect(await applied(project, rerun.branch)).toEqual([{ id: orderId, sku: 'A1', quantity: 2 }]);
  });
}

function keylessTests(recording: Recording): void {
  /** Any start of the program from now on leaves a file behind. */
  function watchStarts(project: Project): () => boolean {
    const agent = parseDocument(project.read(agentFile));
    const command = agent.toJS().program.command;
    agent.setIn(['program', 'command'], ['sh', '-c', ': > started; exec "$@"', 'sh', ...command]);
    project.write(agentFile, String(agent));
    return () => readdirSync(project.folder).includes('started');
  }

  test('rerun: it asks first', async () => {
    const project = await use(recording.project.copy());
    const hasStarted = watchStarts(project);
    const { status, stderr } = await project.spotter('rerun', stepOf(recording.report, 'find_product'));
    expect(status).not.toBe(0);
    expect(stderr).toContain('--approve');
    expect([hasStarted(), project.service.requests]).toEqual([false, []]);
  });

  test('--model: a script answers it, with no key', async () => {
    const project = await useProject(recording.program);
    project.removeKeys();
    const calls = [order('B2', 3), find('B2')].map(({ name, input }) => ({ calls: [{ tool: name, input }] }));
    project.write(
      'replies.yaml',
      stringify({ spotter: 1, turns: [{ replies: [...calls, { text: 'So: {result}' }] }] }),
    );
    const report = await done(project.launch(['Three toasters.'], { flags: ['--model', 'script:replies.yaml'] }));
    expect(report).toMatchObject({ status: 'answered', answer: 'So: Toaster costs 45 euros.', exitCode: 0 });
    expect(stepNames(report)).toEqual(steps);
    expect(ordersAt(project, stepOf(report, 'place_order'))).toEqual([[expect.any(String), 'B2', 3]]);
    expect([project.service.requests, project.orders()]).toEqual([[], []]);
  });

  test('case: it replays with no key once its tools may run, and fails when one breaks', async () => {
    const project = await use(recording.project.copy());
    project.removeKeys();
    await done(project.spotter('save-case', recording.report.branch, '--approve'));
    const [saved] = parse(project.read('shop.cases.yaml')).cases;
    expect(saved.expect.calls.map(({ tool }) => tool)).toEqual(['place_order', 'find_product']);
    rmSync(join(project.folder, '.spotter'), { recursive: true });

    const refused = await project.spotter('test');
    expect([refused.status, refused.json.cases[0].passes]).toEqual([1, 0]);
    expect(refused.json.cases[0].message).toContain('--run-outside');
    expect((await done(project.spotter('test', '--run-outside'))).cases).toMatchObject([{ status: 'passed', runs: 1 }]);

    const agent = parseDocument(project.read(agentFile));
    agent.setIn(['program', 'effects'], 'database');
    project.write(agentFile, String(agent));
    expect((await done(project.spotter('test'))).cases).toMatchObject([{ status: 'passed', runs: 1 }]);

    project.editTools('euros', 'EUR');
    const broken = await project.spotter('test');
    expect([broken.status, broken.json.cases[0].status]).toEqual([1, 'failed']);
    expect([project.service.requests, project.orders()]).toEqual([[], []]);
  });
}

export function sharedSuite(...programs: Program[]): void {
  for (const program of programs) {
    describe(titleOf(program), () => {
      const recording = recorded(program);
      recordTests(recording);
      keylessTests(recording);
    });
  }
}

/** Record, rows and rerun alone, for a framework that has had the whole suite on another API. */
export function shortSuite(...programs: Program[]): void {
  for (const program of programs) describe(titleOf(program), () => recordTests(recorded(program)));
}
