import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../../../../base/json';
import { contentOf } from '../content';
import { stackTraceOf } from '../failures';
import { type Framework, withOptionalDefaults } from './framework';

interface StrandsTool {
  toolSpec: { name: string; description?: string; inputSchema?: JsonObject };
  stream(context: object): AsyncIterator<unknown, { status: string; content: { toJSON?(): unknown }[]; error?: Error }>;
}

export const strands: Framework<StrandsTool> = {
  name: 'Strands',
  owns: (value) => 'toolSpec' in value && 'stream' in value && typeof value.stream === 'function',
  nameOf: ({ toolSpec }) => toolSpec.name,
  async adapt(tool) {
    const { name, description, inputSchema = { type: 'object', properties: {} } } = tool.toolSpec;
    return {
      description,
      input: withOptionalDefaults(inputSchema),
      async run(input, { context, signal }) {
        const toolUse = { name, toolUseId: `tooluse_${randomUUID()}`, input };
        const events = tool.stream({ toolUse, invocationState: { ...context }, cancelSignal: signal, interrupt });
        let event = await events.next();
        while (!event.done) event = await events.next();
        const { status, content, error } = event.value;
        if (error) console.error(stackTraceOf(error));
        return { failed: status === 'error', ...contentOf(content.map((block) => block.toJSON?.() ?? block)) };
      },
    };
  },
};

function interrupt(): never {
  throw new Error('The tool raised a Strands interrupt, which Spotter cannot resume.');
}
