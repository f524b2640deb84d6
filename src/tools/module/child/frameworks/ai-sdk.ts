import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../../../../base/json';
import type { CallReply } from '../../../code/runner-api';
import { resultOf } from '../../../code/values';
import { contentOf } from '../content';
import type { Framework } from './framework';

interface AiTool {
  description?: string | ((options: { context: unknown }) => string);
  inputSchema: unknown;
  contextSchema?: unknown;
  execute(input: unknown, options: object): unknown;
  toModelOutput?(given: unknown): ModelOutput | PromiseLike<ModelOutput>;
}

interface ModelOutput {
  type: string;
  value?: unknown;
  reason?: string;
}

interface Schema {
  jsonSchema: JsonObject | PromiseLike<JsonObject>;
  validate?(value: unknown): PromiseLike<{ success: true; value: unknown } | { success: false; error: unknown }>;
}

interface Sdk {
  asSchema(schema: unknown): Schema;
  /** Since version 6, which also changed the argument of `toModelOutput`. */
  ToolLoopAgent?: unknown;
}

export const aiSdk: Framework<AiTool> = {
  name: 'AI SDK',
  owns: (value) => 'inputSchema' in value && 'execute' in value && typeof value.execute === 'function',
  nameOf: () => undefined,
  async adapt(tool, importPackage) {
    const sdk = await importPackage<Sdk>('ai');
    const schema = sdk.asSchema(tool.inputSchema);
    return {
      description: typeof tool.description === 'function' ? tool.description({ context: {} }) : tool.description,
      input: await schema.jsonSchema,
      async run(given, scope) {
        const input = await parse(schema, given);
        const context = tool.contextSchema
          ? await parse(sdk.asSchema(tool.contextSchema), scope.context)
          : scope.context;
        const toolCallId = `call_${randomUUID()}`;
        const options = { toolCallId, messages: [], abortSignal: scope.signal, context, experimental_context: context };
        const output = await lastValueOf(tool.execute(input, options));
        if (!tool.toModelOutput) return { failed: false, ...resultOf(output) };
        return replyOf(await tool.toModelOutput(sdk.ToolLoopAgent ? { toolCallId, input, output } : output));
      },
    };
  },
};

async function parse(schema: Schema, value: unknown): Promise<unknown> {
  const result = (await schema.validate?.(value)) ?? { success: true, value };
  if (!result.success) throw result.error;
  return result.value;
}

/** A generator's earlier values are progress reports, which the model never gets. */
async function lastValueOf(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result;
  let last: unknown;
  for await (const value of result as AsyncIterable<unknown>) last = value;
  return last;
}

function replyOf({ type, value, reason }: ModelOutput): CallReply {
  if (type === 'execution-denied') return { failed: true, text: reason ?? 'The call was denied.' };
  if (type === 'content') return { failed: false, ...contentOf([value].flat()) };
  return { failed: type.startsWith('error'), ...resultOf(value) };
}
