/** Programs that hold more than one conversation, agent or turn. */
import { describe, expect, test } from 'vitest';
import { aiSdk, langGraph, openAiAgents, pydanticAi, sibling, strandsPython } from './catalog';
import { applied, done, kettle, ordersAt, placed, rerunEdited, stepNames, stepOf, useProject, uuidsIn } from './checks';
import { questions } from './service/model';

const clerkSteps = ['model', 'place_order', 'model', 'find_product', 'model'];
const asked = (report) => report.questions.map(({ text }) => text);

describe('a sub-agent as a tool', () => {
  test.for([strandsPython, openAiAgents, aiSdk])('has a branch of its own, and reruns, on $folder', async (program) => {
    const project = await useProject(sibling(program, 'team'));
    const manager = await done(project.launch([questions.delegated]));
    expect(manager.branches).toEqual([expect.any(String), manager.branch]);
    const clerk = await done(project.spotter('show', manager.branches[0]));
    const [id] = uuidsIn(clerk.answer);
    expect([asked(clerk), stepNames(clerk)]).toEqual([[questions.kettles], clerkSteps]);
    expect([asked(manager), stepNames(manager)]).toEqual([[questions.delegated], ['model', 'ask_clerk', 'model']]);
    expect(manager.answer.trim()).toBe(`${placed(id)} ${kettle()}`);
    expect(ordersAt(project, stepOf(clerk, 'place_order'))).toEqual([[id, 'A1', 2]]);
    expect(ordersAt(project, stepOf(manager, 'ask_clerk'))).toEqual([[id, 'A1', 2]]);

    const { rerun, requests } = await rerunEdited(project, clerk);
    expect(requests.map(({ question }) => question)).toEqual([questions.kettles, questions.delegated]);
    expect(requests[0].results).toEqual([placed(id), kettle('EUR')]);
    expect([asked(rerun), rerun.answer.trim()]).toEqual([[questions.delegated], `${placed(id)} ${kettle('EUR')}`]);
    expect(await applied(project, rerun.branch)).toEqual([{ id, sku: 'A1', quantity: 2 }]);
  });
});

test('a handoff stays one conversation, under the new prompt and tools, and reruns', async () => {
  const project = await useProject(sibling(openAiAgents, 'handoff'));
  const report = await done(project.launch([questions.kettles]));
  const [id] = uuidsIn(report.answer);
  expect(report.branches).toEqual([report.branch]);
  expect(stepNames(report)).toEqual(['model', 'transfer_to_clerk', ...clerkSteps]);
  expect(report.steps.flatMap(({ outcome }) => outcome ?? [])).toEqual(['ok', 'ok', 'ok']);

  const { rerun, requests } = await rerunEdited(project, report);
  expect(requests).toMatchObject([{ system: "You are a shop's clerk.", results: [placed(id), kettle('EUR')] }]);
  expect(await applied(project, rerun.branch)).toEqual([{ id, sku: 'A1', quantity: 2 }]);
});

describe('two conversations at once', () => {
  test.for([pydanticAi, aiSdk])('are told apart, and one reruns, on $folder', async (program) => {
    const project = await useProject(sibling(program, 'together'));
    const { service } = project;
    const is = (question: string, results: number) => (request) =>
      request.question === question && request.results.length === results;
    // Their calls alternate, and the kettles are left a whole round behind.
    service.intercept = (request) => {
      if (is(questions.kettles, 0)(request)) return service.received(is(questions.toaster, 0));
      if (is(questions.toaster, 0)(request)) return service.received(is(questions.kettles, 1));
      if (is(questions.kettles, 1)(request)) return service.received(is(questions.toaster, 2));
      return undefined;
    };
    const kettles = await done(project.launch([questions.kettles, questions.toaster]));
    expect(kettles.branches).toEqual([expect.any(String), kettles.branch]);
    const toaster = await done(project.spotter('show', kettles.branches[0]));
    const [kettlesId, toasterId] = uuidsIn(kettles.answer + toaster.answer);
    expect([asked(kettles), stepNames(kettles)]).toEqual([[questions.kettles], clerkSteps]);
    expect([asked(toaster), stepNames(toaster)]).toEqual([[questions.toaster], clerkSteps]);
    expect(toaster.answer).toBe(`${placed(toasterId)} Toaster costs 45 euros.`);
    expect(ordersAt(project, stepOf(kettles, 'place_order'))).toEqual([[kettlesId, 'A1', 2]]);
    expect(ordersAt(project, stepOf(toaster, 'place_order'))).toEqual([[toasterId, 'B2', 1]]);

    const { rerun, requests } = await rerunEdited(project, kettles);
    expect(rerun.branches).toHaveLength(2);
    expect(requests.filter(({ results }) => results.length < 2)).toEqual([]);
    const again = requests.filter(({ question }) => question === questions.kettles);
    expect(again.map(({ results }) => results)).toEqual([[placed(kettlesId), kettle('EUR')]]);
    expect(await applied(project, rerun.branch)).toEqual([
      { id: kettlesId, sku: 'A1', quantity: 2 },
      { id: toasterId, sku: 'B2', quantity: 1 },
    ]);
  });
});

describe('a loop on input()', () => {
  test.for([
    { ...strandsPython, ending: '' },
    { ...langGraph, ending: 'quit\n' },
  ])('is one conversation of several turns, whose last reruns, on $folder', async ({ ending, ...program }) => {
    const project = await useProject(sibling(program, 'chat'));
    const report = await done(project.launch([], { input: `${questions.kettles}\n${questions.price}\n${ending}` }));
    expect(report).toMatchObject({ branches: [report.branch], answer: kettle(), exitCode: 0 });
    expect(asked(report)).toEqual([questions.kettles, questions.price]);
    expect(stepNames(report)).toEqual([...clerkSteps, 'model', 'find_product', 'model']);
    const [[id]] = ordersAt(project, stepOf(report, 'place_order'));

    const { rerun, requests } = await rerunEdited(project, { steps: report.steps.slice(clerkSteps.length) });
    const results = requests.map(({ entries }) => entries.flatMap(({ result }) => result ?? []));
    expect(results).toEqual([[placed(id), kettle(), kettle('EUR')]]);
    expect(rerun).toMatchObject({ status: 'answered', answer: kettle('EUR') });
    expect(await applied(project, rerun.branch)).toEqual([{ id, sku: 'A1', quantity: 2 }]);
  });
});
