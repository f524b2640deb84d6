import { fold } from '../../../src/core/log/fold';
import { messagesOf } from '../../../src/core/log/state';
import { readHistory } from '../../../src/features/import/read-history';
import { askR002, textR002 } from '../../support/gym';

export const user = (text: string) => ({ role: 'user', content: [{ text }] });
export const says = (text: string) => ({ role: 'assistant', content: [{ text }] });
export const use = (toolUseId: string, input: unknown = { rutina_id: 'R002' }, name = 'consultar_rutina') => ({
  toolUse: { toolUseId, name, input },
});
export const calls = (...content: object[]) => ({ role: 'assistant', content });
export const result = (toolUseId: string, text = textR002, status = 'success') => ({
  toolResult: { toolUseId, status, content: [{ text }] },
});
export const answers = (...content: object[]) => ({ role: 'user', content });

export const answer = 'Dura 8 semanas.';
export const oneTurn = [user(askR002), calls(use('c1')), answers(result('c1')), says(answer)];

export const openAiCall = (id: string, json = '{"rutina_id": "R002"}') => ({
  id,
  type: 'function',
  function: { name: 'consultar_rutina', arguments: json },
});
export const openAiTurn = [
  { role: 'user', content: askR002 },
  { role: 'assistant', content: null, refusal: null, tool_calls: [openAiCall('c1')] },
  { role: 'tool', tool_call_id: 'c1', content: textR002 },
  { role: 'assistant', content: answer },
];

export const read = (source: unknown) =>
  readHistory(typeof source === 'string' ? source : JSON.stringify(source), 'h.txt');
export const messages = (source) =>
  messagesOf(fold(read(source).events.map((event, id) => ({ ...event, id: `${id}` }))));
