import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { useLanguage } from '../../src/base/l10n';
import { haiku, open, outcomes, resultTexts, useModelServer, writeAgent } from '../support/agent';
import { productRoot, scratchFolder } from '../support/files';
import { askR002, cancelLuis, copyGym, lookUp, replaceIn } from '../support/gym';

const spanish = JSON.parse(readFileSync(join(productRoot, 'dist', 'l10n', 'bundle.l10n.es.json'), 'utf8'));
const languages = [
  ['en', {}],
  ['es', spanish],
] as const;
const query = (sql: string) => ({ name: 'query', input: { sql } });

afterEach(() => useLanguage('en', {}));

test('the gym sends the same requests in Spanish, whatever goes wrong', async () => {
  const server = await useModelServer();
  const calls = [
    lookUp('R002'),
    lookUp(2),
    { name: 'consultar_rutinas', input: {} },
    { name: 'buscar_rutinas', input: { nivel: 'avansado' } },
    { name: 'buscar_socios', input: { nombre: '' } },
    { name: 'buscar_socios', input: {} },
    query('SELECT * FROM rutina'),
    query('SELECT nombres FROM rutinas'),
    query('DELETE FROM rutinas'),
    query('PRAGMA user_version'),
    query('SELECT 1; SELECT 2'),
    query('SELECT * FROM rota'),
    query('WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 20000) SELECT i FROM n'),
    { name: 'schema', input: {} },
    { name: 'schema', input: { table: 'socio' } },
    cancelLuis,
  ];
  const sent: unknown[] = [];
  for (const [tag, bundle] of languages) {
    useLanguage(tag, bundle);
    const file = copyGym(scratchFolder());
    replaceIn(file, 'tools:\n', 'tools:\n  - builtin: query\n  - builtin: schema\n');
    replaceIn(join(file, '..', 'gimnasio.sql'), 'CREATE TABLE', 'CREATE VIEW rota AS SELECT propia(1); CREATE TABLE');
    const agent = open(file);
    const before = server.requests.length;
    server.reply({ calls }, { text: 'Listo.' });
    const held = await agent.ask(askR002);
    const report = await agent.answer(held.branch, { action: 'deny' });
    expect(new Set(outcomes(report))).toEqual(
      new Set(['ok', 'invalid_input', 'unknown_tool', 'failed', 'empty', 'denied']),
    );
    expect(resultTexts(report).join('\n')).toContain("the function propia, which Spotter's SQLite lacks");
    sent.push(server.requests.slice(before).map(({ body }) => body));
  }
  expect(sent[0]).toHaveLength(2);
  expect(sent[1]).toEqual(sent[0]);
});

test("one fault of a tool's code is Spanish for the user and English for the model", async () => {
  useLanguage('es', spanish);
  const folder = scratchFolder();
  const module = join(folder, 'tools.mjs');
  const agent = open(writeAgent(folder, { model: haiku, tools: [{ module: 'tools.mjs' }] }));
  writeFileSync(module, 'export const greet = { run: () => 1 };');
  await expect(agent.ask('Hola')).rejects.toThrow('greet no tiene "description".');

  const server = await useModelServer();
  const source =
    "import { writeFileSync } from 'node:fs';\nexport const spoil = { description: 'Spoils.', run: () => writeFileSync(new URL(import.meta.url), 'export {};') ?? 1 };";
  writeFileSync(module, source);
  const spoil = { name: 'spoil', input: {} };
  server.reply({ calls: [spoil, spoil] }, { text: 'Listo.' });
  const report = await agent.ask('Hola', undefined, { approvals: 'grant' });
  expect(resultTexts(report)[1]).toContain('exports no tools.');
  rmSync(module);
  await expect(agent.ask('Hola')).rejects.toThrow('No existe el archivo');
});
