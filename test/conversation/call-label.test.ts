import { expect, test } from 'vitest';
import { callLabel } from '../../src/views/call-label';

const labels = (name: string, ...inputs: unknown[]) => {
  const calls = inputs.map((input, at) => ({ toolUseId: `${at}`, name, input }));
  return calls.map((call) => Object.values(callLabel(call, calls)).join(' '));
};

test('a lone call has its whole name, and its values in order', () => {
  expect(labels('cancelar_todas_las_inscripciones', { socio: 'S002', ids: [1], nota: '' })).toEqual([
    'cancelar_todas_las_inscripciones S002, [1], ""',
  ]);
});

test('what tells calls of one tool apart comes first, after a name that leaves it room', () => {
  expect(labels('cancelar_todas_las_inscripciones', { socio: 'S1', id: 'R1' }, { socio: 'S1', id: 'R2' })).toEqual([
    'cancelar_todas_las_… R1, S1',
    'cancelar_todas_las_… R2, S1',
  ]);
});

test('values that begin alike are shown from the word in which they part', () => {
  const queries = ['SELECT * FROM socios', 'SELECT * FROM rutinas', 'SELECT * FROM rutinas LIMIT 1'];
  expect(labels('query', ...queries.map((sql) => ({ sql })))).toEqual([
    'query …socios',
    'query …rutinas',
    'query …LIMIT 1',
  ]);
});

test('no character is cut in two, and arguments that are no object still show', () => {
  expect(labels('say', { text: '1234567 😀' }, { text: '1234567 😁' }, [1])).toEqual(['say …😀', 'say …😁', 'say [1]']);
});
