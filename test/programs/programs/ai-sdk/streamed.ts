import { isStepCount, streamText } from 'ai';
import { clerk } from './clerk';

const result = streamText({ ...clerk, stopWhen: isStepCount(5), prompt: process.argv[2] });
for await (const text of result.textStream) process.stdout.write(text);
