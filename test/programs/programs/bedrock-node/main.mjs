import { BedrockRuntimeClient, ConverseCommand } from '@aws-sdk/client-bedrock-runtime';
import { functions } from './tools.mjs';

const spec = (name, description, properties) => ({
  toolSpec: {
    name,
    description,
    inputSchema: { json: { type: 'object', properties, required: Object.keys(properties) } },
  },
});
const tools = [
  spec('find_product', 'Look up a product.', { sku: { type: 'string' } }),
  spec('place_order', 'Order a product.', { sku: { type: 'string' }, quantity: { type: 'integer' } }),
];
const client = new BedrockRuntimeClient({ region: 'us-east-2', endpoint: process.env.GATEWAY_URL });
const messages = [{ role: 'user', content: [{ text: process.argv[2] }] }];

for (;;) {
  const { output, stopReason } = await client.send(
    new ConverseCommand({
      modelId: 'us.anthropic.claude-haiku-4-5-20251001-v1:0',
      system: [{ text: "You are a shop's clerk." }],
      messages,
      toolConfig: { tools },
      inferenceConfig: { maxTokens: 512 },
    }),
  );
  if (stopReason !== 'tool_use') {
    console.log(output.message.content[0].text);
    break;
  }
  const results = output.message.content
    .flatMap(({ toolUse }) => toolUse ?? [])
    .map(({ toolUseId, name, input }) => ({ toolResult: { toolUseId, content: [{ text: functions[name](input) }] } }));
  messages.push(output.message, { role: 'user', content: results });
}
