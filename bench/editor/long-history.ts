import { writeFileSync } from 'node:fs';
import { maxMessages } from '../../src/features/import/limits';

const messagesInTurn = 4;
const nombre =
  'Fuerza de cuerpo entero, con peso libre y máquinas, para quien entrena tres días a la semana y ya domina la técnica de los ejercicios básicos con barra';

/** Converse messages, as many as an import takes, with results of 18 KB: 9 MB in all. */
export function writeLongHistory(file: string): void {
  const turns = Array.from({ length: maxMessages / messagesInTurn }, (_, turn) => {
    const toolUseId = `call_${turn}`;
    const rows = Array.from({ length: 90 }, (_, row) => ({ id: `R${turn}-${row}`, nombre, semanas: row }));
    return [
      { role: 'user', content: [{ text: `¿Qué rutinas hay en la sala ${turn}?` }] },
      { role: 'assistant', content: [{ toolUse: { toolUseId, name: 'buscar_rutinas', input: {} } }] },
      { role: 'user', content: [{ toolResult: { toolUseId, status: 'success', content: [{ json: { rows } }] } }] },
      { role: 'assistant', content: [{ text: `La rutina R${turn}-8 dura 8 semanas.` }] },
    ];
  });
  writeFileSync(file, JSON.stringify(turns.flat()));
}
