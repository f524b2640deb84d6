import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Message } from '../../../src/core/log/messages';
import type { Delta, ModelOutcome, ModelRequest, Provider, ToolSpec } from '../../../src/core/ports/model';

export const lookUp: ToolSpec = {
  name: 'consultar_rutina',
  description: 'Consulta una rutina por su ID.',
  input: {
    type: 'object',
    properties: { rutina_id: { type: 'string', description: 'Identificador de la rutina.' } },
    required: ['rutina_id'],
  },
};

export function question(text: string): Message {
  return { role: 'user', content: [{ text }] };
}

/** An assistant message that looks up each id, and the user message with the results. */
export function lookUps(results: Record<string, string>): [Message, Message] {
  const entries = Object.entries(results);
  return [
    {
      role: 'assistant',
      content: entries.map(([id]) => ({ toolUse: { toolUseId: id, name: lookUp.name, input: { rutina_id: id } } })),
    },
    {
      role: 'user',
      content: entries.map(([id, text]) => ({ toolResult: { toolUseId: id, status: 'success', content: [{ text }] } })),
    },
  ];
}

export function requestOf(overrides: Partial<ModelRequest> = {}): ModelRequest {
  return { model: { provider: 'local' }, messages: [question('Hola')], tools: [], toolChoice: 'auto', ...overrides };
}

/** Makes one call, and aborts it at the first delta of the kind `abortAt`. */
export async function callOf(
  provider: Provider,
  request: ModelRequest,
  abortAt?: Delta['kind'],
): Promise<{ outcome: ModelOutcome; deltas: Delta[] }> {
  const controller = new AbortController();
  const deltas: Delta[] = [];
  const onDelta = (delta: Delta): void => {
    deltas.push(delta);
    if (delta.kind === abortAt) controller.abort();
  };
  return { outcome: await provider.call(request, { signal: controller.signal, onDelta }), deltas };
}

export function installEmptyPackage(folder: string, name: string): void {
  mkdirSync(join(folder, 'node_modules', name), { recursive: true });
  writeFileSync(join(folder, 'node_modules', name, 'package.json'), '{}');
}
