import { ToolLoopAgent, tool } from 'ai';
import { z } from 'zod';
import { clerk } from './clerk';

const askClerk = tool({
  description: 'Pass a request to the clerk.',
  inputSchema: z.object({ input: z.string() }),
  execute: async ({ input }, { abortSignal }) => {
    const result = await new ToolLoopAgent(clerk).generate({ prompt: input, abortSignal });
    return result.text;
  },
});

const manager = new ToolLoopAgent({
  model: clerk.model,
  instructions: "You are a shop's manager.",
  tools: { ask_clerk: askClerk },
});
console.log((await manager.generate({ prompt: process.argv[2] })).text);
