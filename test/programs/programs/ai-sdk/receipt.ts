import { Output, ToolLoopAgent } from 'ai';
import { z } from 'zod';
import { clerk } from './clerk';

const agent = new ToolLoopAgent({ ...clerk, output: Output.object({ schema: z.object({ summary: z.string() }) }) });
const { output } = await agent.generate({ prompt: process.argv[2] });
console.log(output.summary);
