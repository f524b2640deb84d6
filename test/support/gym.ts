import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const askR002 = '¿Cuánto dura la rutina R002 y qué nivel tiene?';
/** Any of the ways in which a real model says so. Its prompt holds the date, so its words change from day to day. */
export const saysMissing = /\bno\b.*(exist|encontr|encuentr|disponible|registrad|tenemos|hay)|R001/is;
export const askR999 = '¿Qué me puedes decir de la rutina R999?';
export const askCancel = 'Cancela la inscripción de Luis en la rutina R002.';
export const textR002 = 'Rutina: Hipertrofia push/pull/legs. Nivel: intermedio. Duración: 8 semanas.';
export const textR003 = 'Rutina: Powerlifting 5/3/1. Nivel: avanzado. Duración: 12 semanas.';
export const textR999 = "No existe la rutina con ID 'R999'. Las rutinas disponibles son: R001, R002, R003.";

export const lookUp = (id: unknown) => ({ name: 'consultar_rutina', input: { rutina_id: id } });
export const cancelLuis = { name: 'cancelar_inscripcion', input: { socio_id: 'S002', rutina_id: 'R002' } };
export const enrol = (socio_id: string, rutina_id: string) => ({
  name: 'inscribir_socio',
  input: { socio_id, rutina_id },
});

/** Copies the gym example into a folder, and returns its agent file. */
export function copyGym(folder: string) {
  cpSync(join('resources', 'examples', 'gym'), folder, { recursive: true });
  return join(folder, 'gimnasio.agent.yaml');
}

export function replaceIn(file: string, from: string, to: string) {
  const text = readFileSync(file, 'utf8');
  if (!text.includes(from)) throw new Error(`${file} has no "${from}".`);
  writeFileSync(
    file,
    text.replace(from, () => to),
  );
}
