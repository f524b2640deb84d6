import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import type { JsonObject } from '../../../../base/json';
import { summarize } from '../../../../base/text';
import type { CallReply } from '../../../code/runner-api';
import { resultOf } from '../../../code/values';
import { contentOf } from '../content';
import { type Framework, withOptionalDefaults } from './framework';

interface LangChainTool {
  name: string;
  invoke(call: object, config: object): Promise<unknown>;
}

interface FunctionCalling {
  convertToOpenAITool(tool: LangChainTool): { function: { description?: string; parameters: JsonObject } };
}

interface ToolMessage {
  tool_call_id: string;
  content: string | unknown[];
  status?: string;
  artifact?: unknown;
}

export const langChain: Framework<LangChainTool> = {
  name: 'LangChain',
  owns: (value) => ['lc_namespace', 'name', 'schema', 'invoke'].every((key) => key in value),
  nameOf: ({ name }) => name,
  async adapt(tool, importPackage) {
    const { convertToOpenAITool } = await importPackage<FunctionCalling>(
      '@langchain/core/utils/function_calling',
      '@langchain/core/tools',
    );
    const { description, parameters } = convertToOpenAITool(tool).function;
    return {
      description,
      input: withOptionalDefaults(parameters),
      async run(args, { context, signal }) {
        const id = `call_${randomUUID()}`;
        const config = { signal, context, configurable: { ...context }, toolCallId: id, state: { messages: [] } };
        return replyOf(await tool.invoke({ type: 'tool_call', id, name: tool.name, args }, config));
      },
    };
  },
};

function replyOf(output: unknown): CallReply {
  // A LangGraph command has its message among its updates to the graph's state.
  const updated: unknown = Object(output).update?.messages;
  const message = [output, updated].flat().findLast((each): each is ToolMessage => 'tool_call_id' in Object(each));
  if (!message) return { failed: false, ...resultOf(output) };
  const { content, status, artifact } = message;
  if (artifact !== undefined) console.error(`Artifact, not sent to the model: ${summarize(inspect(artifact), 2000)}`);
  const failed = status === 'error';
  return typeof content === 'string' ? { failed, text: content, mayBeJson: true } : { failed, ...contentOf(content) };
}
