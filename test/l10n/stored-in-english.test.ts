import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { useLanguage } from '../../src/base/l10n';
import { exportAgent } from '../../src/features/export/export';
import { useCaseEnvironment, verdicts } from '../cases/support';
import { openGym } from '../support/agent';
import { productRoot, scratchFolder } from '../support/files';
import { cancelLuis, enrol, lookUp } from '../support/gym';

const spanish = JSON.parse(readFileSync(join(productRoot, 'dist', 'l10n', 'bundle.l10n.es.json'), 'utf8'));

afterEach(() => useLanguage('en', {}));

async function saveIn(tag, bundle) {
  useLanguage(tag, bundle);
  const gym = await openGym();
  const [file, folder] = ['gimnasio.cases.yaml', 'gimnasio.cases'].map((name) => join(gym.folder, name));
  for (const path of [file, folder]) rmSync(path, { recursive: true });
  const refused = [lookUp(2), { name: 'consultar_rutinas', input: {} }];
  gym.server.reply({ calls: [lookUp('R002'), lookUp('R099'), ...refused] }, { text: 'Dura 8 semanas.' });
  gym.server.reply({ calls: [enrol('S001', 'R003'), cancelLuis] }, { text: 'Hecho.' });
  const { branch } = await gym.ask('¿Cuánto dura R002?');
  await gym.ask('Dos cambios', branch);
  await gym.answer(branch, { action: 'approve' });
  await gym.answer(branch, { action: 'deny', reason: 'Luis sigue.' });
  const { notes, entry, result } = await useCaseEnvironment().saveAndTry(gym, branch);
  expect(result.status).toBe('passed');
  const recordings = readdirSync(folder)
    .filter((name) => name.endsWith('.yaml'))
    .map((name) => readFileSync(join(folder, name), 'utf8'));
  return { file, notes, stored: { entry, recordings } };
}

test('a case saved in Spanish has the same recording, and replays in English', async () => {
  const inSpanish = await saveIn('es', spanish);
  const inEnglish = await saveIn('en', {});
  expect(inSpanish.notes).toContain('El caso también hace las preguntas anteriores, en orden.');
  expect(inSpanish.stored.recordings).toEqual([expect.stringContaining('The user denied this call')]);
  // They were saved at different times.
  const timeless = ({ stored }) => JSON.stringify(stored).replace(/\d{4}-\d\d-\d\d(T[\d:.]+Z)?|passedOn: \S+/g, '');
  expect(timeless(inSpanish)).toBe(timeless(inEnglish));
  expect(verdicts(await useCaseEnvironment().runFile(inSpanish.file))).toEqual(['passed']);
});

test('a project exported in Spanish has the same README, and only its notes are translated', async () => {
  const gym = await openGym();
  const exportIn = async (tag, bundle) => {
    useLanguage(tag, bundle);
    const { out, notes } = await exportAgent(
      gym,
      { format: 'strands-ts', out: join(scratchFolder(), 'gym') },
      productRoot,
    );
    return { notes: notes.join(), readme: readFileSync(join(out, 'README.md'), 'utf8') };
  };
  const [inSpanish, inEnglish] = [await exportIn('es', spanish), await exportIn('en', {})];
  expect(inSpanish.notes).toContain('No hay ramas.');
  expect(inSpanish.readme).toContain('There are no branches.');
  expect(inSpanish.readme).toBe(inEnglish.readme);
});
