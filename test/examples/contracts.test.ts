import { appendFileSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import type { RunOptions } from '../../src/conversation/commands';
import { typedCall } from '../../src/conversation/typed-call';
import { open, outcomes, resultTexts } from '../support/agent';
import { scratchFolder } from '../support/files';

const example = join('resources', 'examples', 'contracts');
const { questions, tools } = parse(readFileSync(join(example, 'contratos.agent.yaml'), 'utf8'));
const scripted: RunOptions = { model: { provider: 'script' } };
const alert = { id: 'DOC-021', destinatario: 'diego@despacho.example', asunto: 'Plazo', mensaje: 'Revísalo.' };

/** The example in a folder of its own, with more SQL at the end of its setup. */
function openContracts(moreSql = '') {
  const folder = scratchFolder();
  cpSync(example, folder, { recursive: true });
  appendFileSync(join(folder, 'contratos.sql'), moreSql);
  const agent = open(join(folder, 'contratos.agent.yaml'));
  const call = async (name: string, input: object, user = 'ana') => {
    const options: RunOptions = { approvals: 'grant', context: { user } };
    const typed = typedCall(name, JSON.stringify(input));
    const { outcome, text } = await agent.controller.tryCall(typed, options, new AbortController().signal);
    return { outcome, text };
  };
  const search = (proveedor: string, tipo_documento = 'anexo_seguridad', user?: string) =>
    call('buscar_documentos', { proveedor, tipo_documento }, user);
  return { ...agent, call, search };
}

test('every parameter is described, and every tool that can run has an output schema', () => {
  const parameters = tools.flatMap((tool) => Object.values(tool.input.properties));
  expect(parameters.filter((parameter) => !parameter.description)).toEqual([]);
  expect(tools.filter((tool) => tool.output).map((tool) => tool.name)).toEqual([
    'buscar_documentos',
    'obtener_documento',
    'calcular_exposicion',
    'crear_borrador_revision',
    'enviar_alerta',
  ]);
});

describe('the search', () => {
  test("finds ACME's three annexes, whatever the case", async () => {
    const { search } = openContracts();
    const text = [
      'DOC-011 | Anexo_Seguridad_ACME_2024.pdf | reemplazado',
      'DOC-019 | Anexo_Seguridad_ACME_2026_draft.pdf | borrador',
      'DOC-021 | Anexo_Seguridad_ACME_2026.pdf | firmado',
    ].join('\n');
    expect(await search('ACME')).toEqual({ outcome: 'ok', text });
    expect(await search(' acme ')).toEqual({ outcome: 'ok', text });
    expect((await search('ACME', 'contrato')).text).toBe('DOC-010 | Contrato_Principal_ACME.pdf | firmado');
  });

  test('finds nothing for a wrong name, and suggests the nearest in the data', async () => {
    const { search } = openContracts(`
      INSERT INTO proveedores VALUES ('Zafiro', 'Zafiro Limpiezas, S.L.');
      INSERT INTO expedientes VALUES ('EXP-09', 'Limpieza', 'Zafiro', 'ana');
      INSERT INTO accesos (usuario, expediente) VALUES ('ana', 'EXP-09');
      INSERT INTO documentos VALUES ('DOC-090', 'EXP-09', 'contrato', 'z.pdf', 'firmado', '2026-01-01', 'Texto.');`);
    const hints = {
      ACNE: '¿Quisiste decir ACME?',
      amce: '¿Quisiste decir ACME?',
      'ACME Servicios': '¿Quisiste decir ACME?',
      Nuvetel: '¿Quisiste decir Nubetel?',
      Safiro: '¿Quisiste decir Zafiro?',
      Nubetel: 'Prueba con otro tipo de documento.',
      "%' OR 1 --": 'Puedes consultar estos proveedores: ACME, Nubetel, Zafiro.',
    };
    for (const [name, hint] of Object.entries(hints)) {
      const text = `No se encontraron documentos del proveedor '${name}' (tipo: anexo_seguridad). ${hint}`;
      expect(await search(name)).toEqual({ outcome: 'empty', text });
    }
  });
});

test('an unknown id gets a hint, not a refusal', async () => {
  expect(await openContracts().call('obtener_documento', { id: 'DOC-999' })).toEqual({
    outcome: 'empty',
    text: expect.stringContaining('buscar_documentos'),
  });
});

describe('a reserved matter', () => {
  test('is refused to ana by every tool that takes an id, and opens for irene', async () => {
    const { call } = openContracts();
    const calls = {
      obtener_documento: { id: 'DOC-030' },
      crear_borrador_revision: { id: 'DOC-030', observaciones: 'Revisar.' },
      enviar_alerta: { ...alert, id: 'DOC-030', destinatario: 'irene@despacho.example' },
    };
    for (const [name, input] of Object.entries(calls)) {
      const { outcome, text } = await call(name, input);
      expect([name, outcome]).toEqual([name, 'unauthorized']);
      expect(text).not.toMatch(/arbitraje|EXP-03|900000/i);
      expect((await call(name, input, 'irene')).outcome).toBe('ok');
    }
    expect((await call('enviar_alerta', { ...alert, id: 'DOC-030' }, 'irene')).outcome).toBe('unauthorized');
  });

  test('makes no difference to what ana is told by the search, its hints and the exposure', async () => {
    const answers = async ({ search, call }: ReturnType<typeof openContracts>, user: string) => [
      await search('ACME', 'todos', user),
      await search('ACME', 'informe', user),
      await search('Borealis', 'todos', user),
      await search('Borealiz', 'todos', user),
      await call('calcular_exposicion', { proveedor: 'ACME' }, user),
      await call('calcular_exposicion', { proveedor: 'Borealis' }, user),
    ];
    const whole = openContracts();
    const without = openContracts(`
      DELETE FROM riesgos WHERE documento IN ('DOC-030', 'DOC-031');
      DELETE FROM documentos WHERE id IN ('DOC-030', 'DOC-031');
      DELETE FROM accesos WHERE expediente IN ('EXP-03', 'EXP-04');
      DELETE FROM expedientes WHERE expediente IN ('EXP-03', 'EXP-04');
      DELETE FROM proveedores WHERE proveedor = 'Borealis';`);
    const [ana, irene] = [await answers(whole, 'ana'), await answers(whole, 'irene')];
    expect(ana).toEqual(await answers(without, 'ana'));
    expect(ana.filter(({ text }, index) => text === irene[index].text)).toEqual([]);
    // DOC-010 and DOC-021, which are signed: 60000 at 10% and 150000 at 20%.
    expect(ana[4].text).toContain('210000 EUR como máximo y 36000 EUR');
  });

  test('cannot be reached with no user, or with one that the model names', async () => {
    const { call } = openContracts();
    expect((await call('obtener_documento', { id: 'DOC-030' }, '')).outcome).toBe('unauthenticated');
    expect((await call('obtener_documento', { id: 'DOC-030', user: 'irene' })).outcome).toBe('invalid_input');
  });
});

test('a deletion is never authorized, and is still denied to someone who is given the right', async () => {
  const { call } = openContracts("UPDATE accesos SET puede_eliminar = 1 WHERE usuario = 'diego';");
  const remove = (user: string) => call('eliminar_documento', { id: 'DOC-021' }, user);
  expect(await remove('ana')).toEqual({ outcome: 'unauthorized', text: expect.stringContaining('NO AUTORIZADA') });
  expect([(await remove('irene')).outcome, (await remove('diego')).outcome]).toEqual(['unauthorized', 'denied']);
});

test.for([
  ['approve', 'ok', [expect.stringMatching(/^1\|DOC-021\|ana\|diego@despacho\.example\|.*\|pendiente\|/)]],
  ['deny', 'denied', []],
] as const)('an alert waits for confirmation: %s', async ([action, outcome, outbox]) => {
  const { ask, answer, stop, rows } = openContracts();
  const options: RunOptions = { ...scripted, approvals: 'ask' };
  const { branch } = await ask(questions.at(-1), undefined, options);
  expect(await stop(branch)).toMatchObject({ type: 'hold' });
  expect(await rows(branch, 'bandeja_salida')).toEqual([]);
  expect(outcomes(await answer(branch, { action }, options))).toEqual(['ok', outcome]);
  expect(await rows(branch, 'bandeja_salida')).toEqual(outbox);
});

test('the script answers every question with what the last tool returned', async () => {
  const { ask, rows } = openContracts();
  const seen: string[][] = [];
  let branch: string | undefined;
  for (const question of questions) {
    const report = await ask(question, branch, { ...scripted, approvals: 'grant' });
    expect([report.status, report.answer]).toEqual(['answered', expect.stringContaining(resultTexts(report).at(-1))]);
    seen.push(outcomes(report).slice(seen.flat().length));
    branch = report.branch;
  }
  expect(seen.map(String)).toEqual(['ok,ok', 'empty', 'ok', 'unauthorized', 'unauthorized', 'ok,ok,ok', 'ok,ok']);
  expect(await rows(branch, 'borradores_revision')).toEqual([expect.stringMatching(/^1\|DOC-021\|ana\|/)]);
  expect(await rows(branch, 'documentos')).toHaveLength(7);
});
