import { join } from 'node:path';
import { expect, test } from 'vitest';
import { playWarning, skeletonOf } from '../../src/conversation/play';
import { typedCall } from '../../src/conversation/typed-call';
import { EventTree } from '../../src/core/log/event-tree';
import { turnsOf } from '../../src/core/log/fold';
import { chatTurns } from '../../src/views/chat/chat';
import { modelCallsIn } from '../../src/views/spending';
import { conversationNode } from '../../src/views/tree/tree';
import { openGym, outcomes, resultTexts } from '../support/agent';
import { start } from '../support/cli';
import { dist } from '../support/files';
import { askR002, textR002 } from '../support/gym';

const atModelCalls = { breaksAt: (stop) => stop.at === 'model' };

test('calls that the user wrote run as a model’s would, and the next request is legal', async () => {
  const { ask, answer, server } = await openGym();
  const { branch } = await ask(askR002, undefined, atModelCalls);
  const calls = [
    { name: 'consultar_rutina', json: '{"rutina_id":"R002"}' },
    { name: 'consultar_rutina', json: '{"rutina_id":2}' },
    { name: 'consultar_rutina', json: '{"rutina_id' },
    { name: 'no existe ñ', json: '[1]' },
    { name: '', json: '' },
  ];
  server.reply({ text: 'Ocho.', usage: { inputTokens: 100, outputTokens: 5 } });
  const report = await answer(branch, { action: 'playModel', text: ' ', calls });
  expect(outcomes(report)).toEqual(['ok', 'invalid_input', 'invalid_input', 'unknown_tool', 'unknown_tool']);
  expect(resultTexts(report)[0]).toBe(textR002);
  expect([report.status, server.requests.length, server.refusals]).toEqual(['answered', 1, []]);
  expect(report.steps.filter(({ kind }) => kind === 'model').map(({ author }) => author)).toEqual(['user', undefined]);
  expect([report.usage, report.cost]).toEqual([{ inputTokens: 100, outputTokens: 5 }, expect.any(Number)]);
});

test('an answer that the user wrote is labelled in every view, and is no model call', async () => {
  const { ask, answer, server, controller, file, folder } = await openGym();
  const { branch } = await ask(askR002, undefined, atModelCalls);
  await expect(answer(branch, { action: 'playModel', text: ' ' })).rejects.toThrow('The reply is empty');
  const report = await answer(branch, { action: 'playModel', text: 'Nueve.' });
  expect([report.answer, report.cost, server.requests]).toEqual(['Nueve.', 0, []]);

  const log = await controller.open(branch);
  expect(chatTurns(log.tree, branch, undefined)).toMatchObject([
    { spending: '', items: [{ facts: 'written by you · end_turn', model: '', context: undefined }] },
  ]);
  const scope = { breakpoints: new Set(), isRunning: () => false, requestOf: () => 'the request' };
  const [, reply] = conversationNode('a', { id: branch, log }, scope).children()[0].children();
  expect([reply.description, reply.request()]).toEqual([
    'written by you · end_turn',
    { neverSent: expect.any(String), request: 'the request' },
  ]);
  const shown = await start(process.execPath, [join(dist, 'cli.js'), 'show', file, branch], { cwd: folder }).result;
  expect(shown.stdout).toContain('\n  written by you · end_turn');

  const imported = new EventTree(branch);
  for (const event of log.tree.path(branch)) imported.add({ ...event, ...(event.author && { author: 'import' }) });
  expect([chatTurns(imported, branch, undefined)[0].items[0].facts, modelCallsIn(turnsOf(imported, branch))]).toEqual([
    'imported · end_turn',
    [],
  ]);
  server.reply({ text: 'Perdón.' });
  expect((await ask('¿Seguro?', branch)).status).toBe('answered');
});

test('the form warns of a call that the loop would refuse', async () => {
  const { controller } = await openGym();
  const warning = (json: string, name = 'consultar_rutina') => playWarning(controller, name, json);
  expect(await warning('{"rutina_id":"R002"}')).toBeUndefined();
  expect(await warning('{}')).toMatch(/rutina_id is required[^\n]*$/);
  expect(await warning('{')).toContain('not valid JSON');
  expect(await warning('{}', 'otra')).toBe('The agent has no tool named "otra".');
});

test('a person is told what is wrong with arguments, and not how a model should call again', async () => {
  const { controller } = await openGym();
  const problem = (json: string) => controller.inputProblem(typedCall('cancelar_inscripcion', json));
  expect(await problem('{"socio_id": 123}')).toBe(
    'rutina_id is required, but it is missing. It must be a string.\n' +
      'socio_id must be a string, but it is the number 123. Put it in double quotes: "123".',
  );
  expect(await problem('{')).toMatch(/^The arguments are not valid JSON: [^\n]*$/);
});

test('arguments start from the shape of the schema, even one that refers to itself', () => {
  const properties = {
    id: { type: 'string' },
    level: { enum: ['low', 'high'] },
    limit: { type: 'integer', default: 5 },
    on: { anyOf: [{ type: 'null' }, { type: 'boolean' }] },
    people: { type: 'array', items: { $ref: '#/$defs/person' } },
  };
  const $defs = { person: { properties: { age: { type: ['null', 'number'] } } } };
  expect(skeletonOf({ properties, $defs })).toEqual({
    id: '',
    level: 'low',
    limit: 5,
    on: false,
    people: [{ age: 0 }],
  });
  expect(skeletonOf({})).toEqual({});
  expect(skeletonOf({ properties: { next: { $ref: '#' } } })).toEqual({ next: { next: { next: null } } });
});
