import { bedrock } from '@ai-sdk/amazon-bedrock';
import { createAnthropic } from '@ai-sdk/anthropic';
import { openai } from '@ai-sdk/openai';
import { findProduct, placeOrder } from './tools';

const models = {
  responses: openai('gpt-6.1-terra'),
  chat: openai.chat('gpt-4.1'),
  anthropic: createAnthropic({ baseURL: `${process.env.GATEWAY_URL}/v1` })('claude-haiku-4-5'),
  bedrock: bedrock('us.anthropic.claude-haiku-4-5-20251001-v1:0'),
};

export const clerk = {
  model: models[process.env.MODEL ?? 'responses'],
  instructions: "You are a shop's clerk.",
  tools: { find_product: findProduct, place_order: placeOrder },
};
