import { ToolLoopAgent } from 'ai';
import { clerk } from './clerk';

const result = await new ToolLoopAgent(clerk).generate({ prompt: process.argv[2] });
console.log(result.text);
