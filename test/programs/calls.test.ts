/** Model calls and tool calls that are out of the ordinary. */
import { describe, expect, test } from 'vitest';
import which from 'which';
import {
  aiSdk,
  anthropicNode,
  bedrockNode,
  boto3,
  curl,
  langGraph,
  openAiAgents,
  openAiPython,
  pydanticAi,
  sibling,
  strandsPython,
  strandsTs,
} from './catalog';
import {
  applied,
  callAt,
  done,
  kettle,
  ordersAt,
  placed,
  rerunEdited,
  stepNames,
  stepOf,
  useProject,
  uuidsIn,
} from './checks';
import { usage } from './service/api';
import { questions } from './service/model';

const steps = ['model', 'place_order', 'model', 'find_product', 'model'];

describe('parallel calls', () => {
  test.for([strandsPython, langGraph, openAiAgents, strandsTs, aiSdk])(
    'share their rows, and each keeps its result in a rerun, on $folder',
    async (program) => {
      const project = await useProject(program);
      const report = await done(project.launch([questions.both]));
      expect(stepNames(report)).toEqual(['model', 'place_order', ...steps.slice(1)]);
      const parallel = report.steps.slice(1, 3).map(({ id }) => id);
      const calls = parallel.map((step) => callAt(project, step));
      const [first, second] = calls.flatMap(({ text }) => uuidsIn(text));
      expect(calls.map(({ shared }) => shared)).toEqual(['calls', 'calls']);
      expect(parallel.flatMap((step) => ordersAt(project, step))).toHaveLength(2);

      const { rerun, requests } = await rerunEdited(project, report);
      expect(requests.map(({ results }) => results.toSorted())).toEqual([
        [placed(first), placed(second), kettle('EUR')].sort(),
      ]);
      expect(await applied(project, rerun.branch)).toEqual([
        { id: first, sku: 'A1', quantity: 2 },
        { id: second, sku: 'B2', quantity: 1 },
      ]);
    },
  );
});

describe("the SDK's own retry", () => {
  test.for([openAiPython, boto3, aiSdk, anthropicNode, bedrockNode])(
    'adds no step, after a 429 or a 500, on $folder',
    async (program) => {
      const project = await useProject(program);
      const { service } = project;
      service.intercept = () => ({ 1: 429, 3: 500 })[service.requests.length];
      const report = await done(project.launch([questions.kettles]));
      expect(service.requests.map(({ results }) => results.length)).toEqual([0, 0, 1, 1, 2]);
      expect(report).toMatchObject({ status: 'answered', branches: [report.branch] });
      expect([stepNames(report), report.questions.length]).toEqual([steps, 1]);
      expect(report.usage.outputTokens).toBe(3 * usage.outputTokens);

      const { requests } = await rerunEdited(project, report);
      expect(requests.map(({ results }) => results)).toEqual([[placed(uuidsIn(report.answer)[0]), kettle('EUR')]]);
    },
  );
});

test('requests chained by previous_response_id are one conversation, and rerun', async () => {
  const project = await useProject(sibling(openAiAgents, 'chained'));
  const report = await done(project.launch([questions.kettles]));
  expect(project.service.requests.map(({ body }) => 'previous_response_id' in body)).toEqual([false, true, true]);
  expect([stepNames(report), report.messages.length, report.branches.length]).toEqual([steps, 6, 1]);

  const { requests } = await rerunEdited(project, report);
  expect(requests.map(({ results }) => results)).toEqual([[placed(uuidsIn(report.answer)[0]), kettle('EUR')]]);
});

describe('a structured final output', () => {
  test.for([openAiAgents, aiSdk])('as JSON text is the answer, on $folder', async (program) => {
    const project = await useProject(sibling(program, 'receipt'));
    const report = await done(project.launch([questions.kettles]));
    const [[id]] = ordersAt(project, stepOf(report, 'place_order'));
    expect([report.status, stepNames(report)]).toEqual(['answered', steps]);
    expect(JSON.parse(report.answer)).toEqual({ summary: `${placed(id)} ${kettle()}` });
  });

  test.for([
    { ...pydanticAi, tool: 'final_result' },
    { ...strandsPython, tool: 'Receipt' },
  ])('as a last call, which no model call follows, ends the turn, on $folder', async ({ tool, ...program }) => {
    const project = await useProject(sibling(program, 'receipt'));
    const report = await done(project.launch([questions.kettles]));
    const [[id]] = ordersAt(project, stepOf(report, 'place_order'));
    expect([report.status, stepNames(report)]).toEqual(['answered', [...steps, tool]]);
    expect(report.steps.at(-1)).toMatchObject({ input: { summary: `${placed(id)} ${kettle()}` }, outcome: 'ok' });
  });
});

describe('a bad argument', () => {
  test.for([strandsPython, langGraph, openAiAgents, pydanticAi, strandsTs, aiSdk])(
    "is marked by the program's own schema, on $folder",
    async (program) => {
      const project = await useProject(program);
      const report = await done(project.launch([questions.misspelt]));
      const [bad, good] = report.steps.filter(({ kind }) => kind === 'tool');
      expect(bad).toMatchObject({ input: { quantity: 'a couple' }, outcome: 'invalid_input' });
      expect(callAt(project, bad.id).checks).toContainEqual({
        name: 'input',
        state: 'failed',
        reason: expect.stringContaining('quantity'),
      });
      expect(callAt(project, bad.id).text).toBe(project.service.requests[1].results[0]);
      expect([good.outcome, ordersAt(project, bad.id).length, ordersAt(project, good.id).length]).toEqual(['ok', 0, 1]);
    },
  );
});

test('a program with no hooks is recorded through the endpoint variables, and reruns', async ({ skip }) => {
  const missing = ['sh', 'curl', 'jq'].filter((name) => !which.sync(name, { nothrow: true }));
  skip(missing.length > 0, `This needs ${missing.join(' and ')}.`);
  const project = await useProject(curl);
  const report = await done(project.launch([questions.price], { flags: ['--database', 'shop.db'] }));
  expect([report.answer, stepNames(report)]).toEqual([kettle(), ['model', 'find_product', 'model']]);
  expect(project.events().flatMap(({ notice }) => notice?.code ?? [])).toEqual(['no_hooks']);

  const { rerun, requests } = await rerunEdited(project, report);
  expect([rerun.answer, requests.length]).toEqual([kettle('EUR'), 1]);
});
