import { expect, test } from 'vitest';
import { scratchFolder } from '../support/files';
import { askCancel, askR002, textR002 } from '../support/gym';
import { copyPostgresGym, gymScript, spotter, useDatabase } from './support/agents';

test('the gym runs with only its database changed, and the source stays as it was', async () => {
  const [folder, { user }] = [scratchFolder(), await useDatabase(gymScript)];
  const file = copyPostgresGym(folder);
  const ask = async (question: string) => {
    const { json, stderr, status } = await spotter(folder, [
      'run',
      file,
      question,
      '--model',
      'script',
      '--approve',
      '--json',
    ]);
    expect(status, stderr).toBe(0);
    return JSON.stringify(json.messages);
  };
  expect(await ask(askR002)).toContain(textR002);
  expect(await ask(askCancel)).toContain('Cancelada la inscripción de S002');
  expect(await ask('Inscribe a Ana en la rutina R003.')).toContain('El socio S001 queda inscrito en la rutina R003');
  expect(await user.sql('SELECT inscripcion_id FROM inscripciones ORDER BY 1')).toEqual([['1'], ['2'], ['3']]);
});
