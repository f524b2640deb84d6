require('dotenv').config({ quiet: true });
const OpenAI = require('openai');
const { zodResponsesFunction } = require('openai/helpers/zod');
const { z } = require('zod');
const functions = require('./tools.cjs');

const client = new OpenAI();
const tools = [
  zodResponsesFunction({ name: 'find_product', parameters: z.object({ sku: z.string() }) }),
  zodResponsesFunction({ name: 'place_order', parameters: z.object({ sku: z.string(), quantity: z.number().int() }) }),
];

async function main() {
  let input = [{ role: 'user', content: process.argv[2] }];
  let response;
  while (input.length > 0) {
    response = await client.responses
      .stream({
        model: 'gpt-6.1-terra',
        instructions: "You are a shop's clerk.",
        reasoning: { effort: 'low' },
        tools,
        input,
        previous_response_id: response?.id,
      })
      .on('response.output_text.delta', ({ delta }) => process.stdout.write(delta))
      .finalResponse();
    input = response.output
      .filter(({ type }) => type === 'function_call')
      .map((call) => ({
        type: 'function_call_output',
        call_id: call.call_id,
        output: functions[call.name](call.parsed_arguments),
      }));
  }
}

main();
