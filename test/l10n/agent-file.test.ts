import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { hover } from '../../src/agent-file/editing/hover';
import { YamlSource } from '../../src/agent-file/yaml/yaml-source';
import { useLanguage } from '../../src/base/l10n';
import { haiku, open, writeAgent } from '../support/agent';
import { productRoot, scratchFolder } from '../support/files';

beforeEach(() =>
  useLanguage('es', JSON.parse(readFileSync(join(productRoot, 'dist/l10n/bundle.l10n.es.json'), 'utf8'))),
);
afterEach(() => useLanguage('en', {}));

test.for([
  [{ model: { ...haiku, maxTokens: '20' } }, 'pero es el texto "20". Quita las comillas.'],
  [
    { tools: [{ name: 'a', description: 'A.', sql: 'SELECT * FROM note' }] },
    '¿Quisiste decir "notes"? Las tablas son: notes.',
  ],
  [{ tools: [{ name: 'a', description: 'A.', sql: 'VACUUM' }] }, 'No se permite VACUUM: renumera las filas'],
] as const)('%j is explained in Spanish', async ([entry, message]) => {
  await expect(open(writeAgent(scratchFolder(), entry)).ask('Hola')).rejects.toThrow(message);
});

test("a key's hover is in Spanish", () => {
  expect(hover(new YamlSource('a.agent.yaml', 'spotter: 1\n'), 2, [])).toBe('La versión del formato del archivo.');
});
