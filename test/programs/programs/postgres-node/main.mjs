import OpenAI from 'openai';
import { find_product, place_order } from './tools.mjs';

const client = new OpenAI();
const functions = { find_product, place_order };
const tools = Object.keys(functions).map((name) => ({
  type: 'function',
  function: { name, parameters: { type: 'object' } },
}));
const messages = [{ role: 'user', content: process.argv[2] }];

for (;;) {
  const [{ message }] = (await client.chat.completions.create({ model: 'gpt-4.1', messages, tools })).choices;
  if (!message.tool_calls) break;
  messages.push(message);
  for (const { id, function: call } of message.tool_calls)
    messages.push({ role: 'tool', tool_call_id: id, content: await functions[call.name](JSON.parse(call.arguments)) });
}
