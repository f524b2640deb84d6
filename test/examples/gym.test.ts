import { expect, test } from 'vitest';
import { typedCall } from '../../src/conversation/typed-call';
import { open } from '../support/agent';
import { scratchFolder } from '../support/files';
import { copyGym } from '../support/gym';

test.each([
  ['inscribir_socio', 'Ana', 'R003', 'El ID de Ana Torres es S001. Llama otra vez a inscribir_socio con ese ID.'],
  ['inscribir_socio', 'a', 'R003', 'No se inscribió: no se sabe qué socio es. Busca su ID con buscar_socios.'],
  ['inscribir_socio', 'S001', 'R999', 'No se inscribió: la rutina no existe.'],
  ['inscribir_socio', 'S001', 'R001', 'Ya estaba inscrito en esa rutina.'],
  [
    'cancelar_inscripcion',
    'Luis',
    'R002',
    'El ID de Luis Romero es S002. Llama otra vez a cancelar_inscripcion con ese ID.',
  ],
  [
    'cancelar_inscripcion',
    'S009',
    'R002',
    'No se dio de baja: no se sabe qué socio es. Busca su ID con buscar_socios.',
  ],
  ['cancelar_inscripcion', 'S002', 'R001', 'No está inscrito en esa rutina. Sus rutinas son: R002.'],
])('%s of %s in %s writes nothing, and says what to do', async (name, socio_id, rutina_id, text) => {
  const { controller } = open(copyGym(scratchFolder()));
  const call = typedCall(name, JSON.stringify({ socio_id, rutina_id }));
  const result = await controller.tryCall(call, { approvals: 'grant' }, new AbortController().signal);
  expect(result).toMatchObject({ outcome: 'empty', text });
});
