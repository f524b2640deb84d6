import { expect, test } from 'vitest';
import { ScriptProvider } from '../../src/providers/script/provider';

const provider = new ScriptProvider(async () => ({ turns: [{ replies: [{ text: 'Empieza poco a poco.' }] }] }));

test.each([
  [2, 'Empieza ', 'max_tokens'],
  [5, 'Empieza poco a poco.', 'end_turn'],
  [undefined, 'Empieza poco a poco.', 'end_turn'],
])('with maxTokens at %s a script says "%s"', async (maxTokens, text, stopReason) => {
  const outcome = await provider.call(
    {
      model: { provider: 'script', maxTokens },
      messages: [{ role: 'user', content: [{ text: 'Hola' }] }],
      tools: [],
      toolChoice: 'auto',
    },
    { signal: new AbortController().signal, onDelta() {} },
  );
  expect(outcome).toEqual({ reply: { blocks: [{ text }], stopReason } });
});
