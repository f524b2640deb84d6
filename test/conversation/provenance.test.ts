import { cpSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { turnsOf } from '../../src/core/log/fold';
import { chatTurns } from '../../src/views/chat/chat';
import { Evidence } from '../../src/views/provenance/evidence';
import { findingsInCall, findingsInText } from '../../src/views/provenance/findings';
import { mentionsIn } from '../../src/views/provenance/mentions';
import { provenanceOf, traceAhead } from '../../src/views/provenance/provenance';
import { open, openGym, useModelServer } from '../support/agent';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';
import { askCancel, cancelLuis, lookUp } from '../support/gym';

/** Each mention as `text=origin`, after one call with this record. */
function marks(answer: string, record: object = {}, question = '') {
  const evidence = new Evidence();
  evidence.add(findingsInText(question, 'user'));
  const whole = { name: 'tool', input: {}, outcome: 'ok', text: '', checks: [], ...record };
  evidence.add(findingsInCall({ key: 'k', step: 's', record: whole }));
  return mentionsIn(answer, evidence).map(({ text, origin }) => `${text}=${origin}`);
}

describe('matching', () => {
  test('a write vouches for an argument that it repeats only when a row that it changed holds it', () => {
    const changes = {
      tables: [{ table: 't', columns: ['a', 'b'], rows: [{ key: [1], after: ['R003', 'see R004'] }] }],
    };
    const record = { input: { a: 'R003', b: 'see R004' }, text: 'Saved R003: see R004', changes };
    expect(marks('es R003 y R004', record)).toEqual(['R003=result', 'R004=argument']);
  });

  test.for([
    ['1234.5', ['1.234,5', '1,234.5', '1234,50', '1 234,5'], ['1.234', '12345']],
    ['240000', ['240.000', '240,000.00', '240 mil', '240k', '0,24 millones'], ['240', '24.000']],
    ['9007199254740993', ['9007199254740993'], ['9007199254740992']],
    ['33.33333', ['33,33', '33.3'], ['33.4']],
    ['dos años', ['2'], ['3']],
    [
      '2026-02-10T15:30:00Z',
      ['10 de febrero de 2026', 'February 10th, 2026', '10 Feb 2026', '10/02/2026', '2/10/26', 'febrero de 2026'],
      ['11 de febrero de 2026', 'February 10, 2025', '10 de marzo', '10'],
    ],
    ['2026-02-10 15:30:00', ['10 de febrero', '2026', '15:30', '3:30 pm'], ['3:30']],
    ['DOC-021', ['doc-021', 'DOC‑021', 'DOC021'], ['DOC-02', 'DOC-0210', '21']],
    ['Anexo_ACME_2026.pdf', ['Anexo\\_ACME\\_2026.pdf', 'Anexo_ACME_2026', 'Acme'], ['Anexo_ACME_2025.pdf']],
    ['Ana Beltrán, Luis Romero', ['ANA BELTRAN', 'Beltra\u0301n'], ['Ana Romero', 'Ana Beltrán Gil']],
    ['{"a":"x\\nR001","b":"Beltr\\u00e1n"}', ['R001', 'Beltrán'], ['R002']],
  ])('%s', ([text, found, missing]) => {
    expect([...found, ...missing].flatMap((value) => marks(`es ${value}.`, { text }))).toEqual([
      ...found.map((value) => `${value}=result`),
      ...missing.map((value) => `${value}=none`),
    ]);
  });

  test.for([
    '1. Uno\n2) Dos\n  - **3.** Tres\n### 4. Cuatro\nPaso 5: ir',
    'Claro. Quizá sí. ¿Quieres más? Nota: Revisa el ID en EUR. I think so, on Monday.',
    '## Resumen Del Caso\n- **Fecha Prevista:** pronto\n\n| # | Nombre Completo |\n|---|---|\n| 1 | Activo |',
    'Mira [esto](https://example.test/DOC-099) o <https://example.test/7> &#233;\n\n[r1]: https://example.test/9',
    '```sql\nSELECT Total FROM t LIMIT 10\n```',
  ])('nothing is marked in %j', (answer) => expect(marks(answer)).toEqual([]));

  test('tables, code and the text of links are checked', () => {
    const answer =
      '| a | b |\n|-|-|\n| R001 | 7 |\n\n`R009` [R008](https://example.test)\n```\nid = R007\n```\n8-12 a 72h';
    expect(marks(answer, { text: 'R001 8 72' }).join(' ')).toBe(
      'R001=result 7=none R009=none R008=none R007=none 8=result 12=none 72=result',
    );
  });

  test('a name counts at the start of a sentence only when it is known as one, or has several words', () => {
    const text = 'Socia: Ana Torres. Nivel: alto.';
    expect(marks('Ana va. Nivel alto. Pedro Gil no. Vino la Dra. Ruiz.', { text })).toEqual([
      'Ana=result',
      'Pedro Gil=none',
      'Ruiz=none',
    ]);
  });

  test("an echo of the model's argument vouches for nothing, and the rest of that result does", () => {
    const record = { input: { id: 'DOC-099' }, outcome: 'empty', text: 'DOC-099 does not exist. Try DOC-010.' };
    expect(marks('DOC-099, DOC-010', record)).toEqual(['DOC-099=argument', 'DOC-010=result']);
    expect(marks('DOC-099', record, 'Open doc-099')).toEqual(['DOC-099=user']);
    expect(marks('DOC-099', { ...record, proposed: { id: 'DOC-001' } })).toEqual(['DOC-099=user']);
  });

  test('a write does not launder the prose that it was given', () => {
    const rows = { columns: ['id', 'note'], rows: [['D1', 'in 96 hours']] };
    const record = { input: { id: 'D1', note: 'in 96 hours' }, text: 'D1: in 96 hours', rows, changes: { tables: [] } };
    expect(marks('D1, 96', record)).toEqual(['D1=result', '96=argument']);
  });

  test('only what the model got counts, and an edit is the user’s', () => {
    const rows = { columns: ['id', 'weeks', 'hidden'], rows: [['R2', 8, 77]] };
    expect(marks('R2 8 9 77', { rows, returned: 'R2: 8', text: 'R2: 9' }).join(' ')).toBe(
      'R2=result 8=none 9=supplied 77=none',
    );
    expect(marks('R2', { supplied: true, input: { id: 'R2' }, text: 'R2' })).toEqual(['R2=supplied']);
  });

  test.for(['1', '1,', '1 ', '0.0', 'Aa ', 'a-', '](', '<a', '*', '`', '1 de ', 'http://', '|-\n', '\u0301'])(
    'a long run of %j is read, with its mentions in order',
    (unit) => {
      const text = unit.repeat(10_000 / unit.length);
      const evidence = new Evidence();
      evidence.add(findingsInText(text, 'user'));
      const mentions = mentionsIn(`${text}\n\nX9`, evidence);
      expect(mentions.filter((mention, index) => mention.start < (mentions[index - 1]?.end ?? 0))).toEqual([]);
      expect(mentions.at(-1).text).toBe('X9');
    },
  );
});

const places = (report) =>
  report.provenance
    .at(-1)
    .mentions.map(({ text, origin, source }) => [text, origin, source?.row, source?.column].filter(Boolean).join(' '));

test('in the contracts example, DOC-021 links to its row, and DOC-099 and an invented date are marked', async () => {
  const folder = scratchFolder();
  cpSync(join('resources', 'examples', 'contracts'), folder, { recursive: true });
  const { ask } = open(join(folder, 'contratos.agent.yaml'));
  const text = 'Rige DOC-021, y no DOC-099, del 3 de abril de 2026. Mira DOC-010 y DOC-077.';
  (await useModelServer()).reply(
    { calls: [{ name: 'buscar_documentos', input: { proveedor: 'ACME', tipo_documento: 'anexo_seguridad' } }] },
    { calls: [{ name: 'obtener_documento', input: { id: 'DOC-077' } }] },
    { text },
  );
  const report = await ask('¿Qué anexo rige?');
  expect(places(report)).toEqual([
    'DOC-021 result 3 id',
    'DOC-099 none',
    '3 de abril de 2026 none',
    'DOC-010 prompt',
    'DOC-077 argument',
  ]);
  expect(report.provenance[0].mentions[0]).toEqual({
    text: 'DOC-021',
    start: 5,
    end: 12,
    kind: 'id',
    origin: 'result',
    source: { step: report.steps[1].id, tool: 'buscar_documentos', row: 3, column: 'id' },
  });
});

test('earlier turns count; earlier answers, later results and other branches do not; each reply is read once', async () => {
  const { ask, run, server, controller } = await openGym();
  server.reply({ text: 'Son 12 o 99.' }, { calls: [lookUp('R003')] }, { text: 'Vale.' }, { text: 'Son 12 o 99.' });
  const { branch } = await ask('Hola');
  const second = await ask('¿Y R003?', branch);
  const third = await ask('¿Cuánto?', branch);
  expect(third.provenance[0].mentions.map(({ origin }) => origin)).toEqual(['none', 'none']);
  expect(places(third)).toEqual(['12 result 1 duracion_semanas', '99 none']);
  server.reply({ text: 'Son 12.' });
  expect(places(await run({ kind: 'rerun', step: second.questions[1].id }))).toEqual(['12 none']);

  const { tree } = await controller.open(branch);
  const last = () => [...provenanceOf(turnsOf(tree, branch)).values()].at(-1);
  expect(last()).toBe(last());
  const call = chatTurns(tree, branch, undefined)[1].items.find((item) => item.kind === 'call');
  expect(call.rows.rows[0].cells[2].text).toBe('12');
});

test('a value that several rows hold is taken from the row that the answer speaks of', async () => {
  const { ask, server } = await openGym();
  server.reply(
    { calls: [{ name: 'buscar_socios', input: { nombre: 'r' } }] },
    { text: 'Marta va a R002; luis romero, a R002.' },
  );
  expect(places(await ask('¿Quién va?'))).toEqual([
    'Marta result 3 nombre',
    'R002 result 3 rutinas',
    'luis romero result 2 nombre',
    'R002 result 2 rutinas',
  ]);
});

test('run and show say what happened, whatever the answer claims', async () => {
  const { server, file } = await openGym();
  const spotter = (...parameters: string[]) =>
    start(process.execPath, [join(dist, 'cli.js'), ...parameters], { cwd: dirname(file) }).result;
  const replies = [{ calls: [cancelLuis, lookUp('R003')] }, { text: 'Hecho: 40 euros, 12 semanas.' }];
  server.reply(...replies, ...replies);
  const denied = await spotter('run', file, askCancel);
  expect(denied.stdout).toBe('Hecho: 40 euros, 12 semanas.\n');
  const lines =
    /1 call made · 1 call refused · no row changed\n +Not found in any tool result: 40\n +From consultar_rutina \[\S+\]: 12 \(row 1, duracion_semanas\)/;
  expect(denied.stderr).toMatch(lines);
  expect((await spotter('show', file, /Branch: (\S+)/.exec(denied.stderr)[1])).stdout).toMatch(lines);
  expect((await spotter('run', file, askCancel, '--approve', '--json')).json.provenance).toMatchObject([
    { calls: [{ fate: 'made' }, { fate: 'made' }], rows: { added: 0, changed: 0, deleted: 3 } },
  ]);
});

test('a long branch that is traced ahead lets other work in, and comes out the same', async () => {
  const { ask, server, file } = await openGym();
  const calls = Array.from({ length: 50 }, (_, at) => lookUp(`R00${(at % 3) + 1}`));
  server.reply({ calls }, { text: 'Fuerza full body dura 8 semanas, y R777 no.' });
  const { branch } = await ask('Compara');
  const freshTurns = async () => turnsOf((await open(file).controller.open(branch)).tree, branch);
  const [turns, others] = [await freshTurns(), await freshTurns()];
  const order = [];
  setImmediate(() => order.push('other work'));
  await traceAhead(turns).then(() => order.push('traced'));
  expect(order).toEqual(['other work', 'traced']);
  expect(provenanceOf(turns)).toEqual(provenanceOf(others));
  expect([...provenanceOf(turns).values()][0].mentions.at(-1)).toMatchObject({ text: 'R777', origin: 'none' });
});
