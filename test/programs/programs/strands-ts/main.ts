import { Agent, BedrockModel } from '@strands-agents/sdk';
import { findProduct, placeOrder } from './tools.ts';

const model = new BedrockModel({ modelId: 'us.anthropic.claude-haiku-4-5-20251001-v1:0', region: 'us-east-2' });
const agent = new Agent({ model, systemPrompt: "You are a shop's clerk.", tools: [findProduct, placeOrder] });
await agent.invoke(process.argv[2]);
