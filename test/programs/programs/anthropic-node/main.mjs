import Anthropic from '@anthropic-ai/sdk';
import { findProduct, placeOrder } from './tools.mjs';

const runner = new Anthropic().beta.messages.toolRunner({
  model: 'claude-haiku-4-5',
  max_tokens: 4096,
  thinking: { type: 'enabled', budget_tokens: 1024 },
  system: "You are a shop's clerk.",
  tools: [findProduct, placeOrder],
  messages: [{ role: 'user', content: process.argv[2] }],
  stream: true,
});
for await (const stream of runner) {
  await stream.on('text', (text) => process.stdout.write(text)).finalMessage();
}
