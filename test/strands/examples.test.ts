import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { open, results } from '../support/agent';
import { startBedrockServer } from '../support/bedrock-server';
import { start } from '../support/cli';
import { scratchFolder } from '../support/files';
import { cancelLuis, copyGym, enrol, lookUp, textR002, textR999 } from '../support/gym';
import {
  calls,
  done,
  expectClean,
  expectSame,
  formats,
  importedAgain,
  invalid,
  project,
  python,
  withoutErrorTexts,
} from './support';

test('the gym gives the same results on real Strands, and what it prints imports again', async () => {
  const folder = scratchFolder();
  const file = copyGym(folder);
  const { texts, runs, projects, report } = await expectSame(
    file,
    [
      { text: 'Voy a mirarlo.', calls: [lookUp('R002'), lookUp('R999'), lookUp(2)] },
      calls(
        ['consultar_rutina'],
        ['consultar_rutinas'],
        ['buscar_rutinas'],
        ['buscar_rutinas', { nivel: 'avansado' }],
        ['buscar_socios', { nombre: '' }],
        ['buscar_socios', { nombre: 'nadie' }],
      ),
      { calls: [enrol('S001', 'R003'), enrol('S001', 'R003'), cancelLuis, cancelLuis] },
      calls(['buscar_socios', { nombre: 'a' }]),
      done,
    ],
    { errors: [...invalid(2), /Unknown tool|not found/, ...invalid(2)] },
  );
  expect(texts.slice(0, 2)).toEqual([`success: ${textR002}`, `success: ${textR999}`]);
  expect(texts).toHaveLength(14);
  expect(runs.map(({ stderr }) => stderr)).toEqual([expect.stringMatching(/^tool_name=<consultar_rutinas>.*\s$/), '']);
  expect(runs[0].stdout).toMatch(/^\[\{'role': 'user'/);
  for (const { stdout } of runs)
    expect(withoutErrorTexts(await importedAgain(file, stdout))).toEqual(withoutErrorTexts(report.messages));
  for (const each of projects) {
    expect(readFileSync(join(each.folder, 'gimnasio.db'))).not.toEqual(readFileSync(join(folder, 'gimnasio.db')));
    await expectClean(each, { types: false });
  }
});

test('the contracts example keeps every guard, and with no terminal a call that asks is denied', async () => {
  const folder = scratchFolder();
  cpSync('resources/examples/contracts', folder, { recursive: true });
  const alert = { id: 'DOC-021', destinatario: 'diego@despacho.example', asunto: 'Plazo', mensaje: 'Revisa' };
  const reply = calls(
    ['buscar_documentos', { proveedor: 'ACME', tipo_documento: 'todos' }],
    ['buscar_documentos', { proveedor: 'ACNE', tipo_documento: 'anexo_seguridad' }],
    ['buscar_documentos', { provedor: 'ACME', tipo_documento: 'anexo' }],
    ['calcular_exposicion', { proveedor: 'ACME' }],
    ['obtener_documento', { id: 'DOC-021' }],
    ['obtener_documento', { id: 'DOC-030' }],
    ['obtener_documento', { id: 'DOC-030', user: 'irene' }],
    ['crear_borrador_revision', { id: 'DOC-021', observaciones: '{id} sigue siendo texto' }],
    ['enviar_alerta', { ...alert, destinatario: 'diego@despacho' }],
    ['enviar_alerta', alert],
    ['eliminar_documento', { id: 'DOC-021' }],
  );
  const { texts, projects } = await expectSame(join(folder, 'contratos.agent.yaml'), [reply, done], {
    approve: false,
    errors: [...invalid(), /Acceso no autorizado/, ...invalid(2), /needs the user's approval/, /NO AUTORIZADA/],
  });
  expect(texts.map((text) => text[0]).join('')).toBe('ssesseeseee');
  expect(texts[9]).toContain("needs the user's approval");
  await Promise.all(
    projects.map(async (each) => {
      const reserved = calls(['obtener_documento', { id: 'DOC-030' }]);
      const { results, stdout } = await each.run([reserved, done], ['--set', 'user=irene']);
      expect([results[0].slice(0, 16), stdout.trim()]).toEqual(['success: DOC-030', 'Hecho.']);
    }),
  );
});

/** Runs a command on a pseudo-terminal, types a line at each prompt, and prints all that was shown. */
const typist = `
import os, pty, sys
answers = sys.argv[1].split("|")
child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[2], sys.argv[2:])
shown, typed = b"", 0
try:
    while piece := os.read(terminal, 4096):
        shown += piece
        if shown.count(b"Approve?") + shown.count(b"\\n> ") > typed:
            os.write(terminal, answers[typed].encode() + b"\\n")
            typed += 1
except OSError:
    pass
sys.stdout.buffer.write(shown)
`;

// Python's pty module does not exist on Windows.
test.skipIf(process.platform === 'win32')(
  'a terminal holds a conversation, and is asked: yes, no, or a reason',
  async () => {
    const agent = open(copyGym(scratchFolder()));
    await Promise.all(
      formats.map(async (format) => {
        const { words, cwd } = (await project(agent, format)).commandLine;
        const server = await startBedrockServer();
        onTestFinished(() => server.close());
        server.reply({ calls: [cancelLuis] }, { text: '¿Seguro?' });
        server.reply({ calls: [cancelLuis, cancelLuis] }, { text: 'Fin \u001b[2J' });
        const typing = ['-c', typist, '|Sí|hoy no|y|/exit', ...words, 'Hola', '-'];
        const { stdout } = await start(python, typing, { cwd, env: server.env }).result;
        expect(stdout).toContain('cancelar_inscripcion({"socio_id":"S002","rutina_id":"R002"}) needs your approval.');
        expect(stdout).toContain('Fin \\u001b[2J');
        expect(results(server.requests[3].input.messages).map(({ content }) => content[0].text)).toEqual([
          'Error: The user denied this call.',
          'Error: The user denied this call. Their reason: hoy no',
          'Cancelada la inscripción de S002 en la rutina R002.',
        ]);
      }),
    );
  },
);
