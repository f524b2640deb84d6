import type { ChatHistoryItem, ChatModelResponse, ChatWrapper, LlamaModel } from 'node-llama-cpp';
import type { TemplateMessage } from '../protocol';
import type { Library, PromptBuilder } from './prompt-types';
import { describedSchema, toFunctions } from './schema';

/** Prompts by the library's wrapper for this model. Undefined when that has only the library's own call syntax. */
export function libraryPromptBuilder(library: Library, model: LlamaModel): PromptBuilder | undefined {
  const wrapperFor = (reasoning: boolean): ChatWrapper =>
    library.resolveChatWrapper(model, {
      warningLogs: false,
      customWrapperSettings: {
        jinjaTemplate: { reasoning },
        gemma4: { reasoning },
        harmony: { reasoningEffort: reasoning ? 'medium' : 'low' },
        muse: { reasoningStrength: reasoning ? 'medium' : 'low' },
        qwen: { thoughts: reasoning ? 'auto' : 'discourage' },
        seed: { thinkingBudget: reasoning ? null : 0 },
      },
    });
  const direct = wrapperFor(false);
  if (String(direct.settings.functions.call.prefix).includes('||call')) return undefined;
  return ({ messages, tools, thoughtTokens }) => {
    const wrapper = thoughtTokens > 0 ? wrapperFor(true) : direct;
    // The library describes only the tools that may be called, and by the schema of their grammar.
    const availableFunctions = toFunctions(tools, describedSchema);
    const generateContextState: ChatWrapper['generateContextState'] = (options) =>
      wrapper.generateContextState({ ...options, availableFunctions });
    return {
      wrapper: Object.assign(Object.create(wrapper) as ChatWrapper, { generateContextState }),
      history: toHistory(messages),
    };
  };
}

/** Everything between two questions is one model item. The last is left open, for the model to continue. */
export function toHistory(messages: TemplateMessage[]): ChatHistoryItem[] {
  const history: ChatHistoryItem[] = [];
  let response: ChatModelResponse['response'] = [];
  for (const [at, message] of messages.entries()) {
    if (message.role === 'system') history.push({ type: 'system', text: message.content });
    if (message.role === 'user') {
      response = [];
      history.push({ type: 'user', text: message.content }, { type: 'model', response });
    }
    if (message.role !== 'assistant') continue;
    if (message.content) response.push(message.content);
    for (const [index, { function: call }] of (message.tool_calls ?? []).entries()) {
      const result = messages[at + 1 + index]?.content;
      response.push({
        type: 'functionCall',
        name: call.name,
        params: call.arguments,
        result,
        startsNewChunk: index === 0,
      });
    }
  }
  return history;
}
