import { ToolLoopAgent } from 'ai';
import { clerk } from './clerk';

const agent = new ToolLoopAgent(clerk);
const results = await Promise.all(process.argv.slice(2).map((prompt) => agent.generate({ prompt })));
for (const { text } of results) console.log(text);
