import type * as NodeLlamaCpp from 'node-llama-cpp';
import type {
  ChatModelFunctions,
  ChatModelResponse,
  ChatWrapper,
  ChatWrapperGenerateContextStateOptions,
  ChatWrapperGeneratedContextState,
  GbnfJsonSchema,
  LlamaModel,
  LlamaText,
} from 'node-llama-cpp';
import type { JsonObject } from '../../core/json';
import type { LocalRequest, LocalTool } from './protocol';
import { describedSchema } from './schema';

/** Passed around rather than imported, since it is optional and only `import()` can load it. */
export type Library = typeof NodeLlamaCpp;

/** How a history becomes this model's prompt. */
export function chatWrapperFor(library: Library, model: LlamaModel): ChatWrapper {
  const { general, tokenizer } = model.fileInfo.metadata;
  const template = tokenizer.chat_template ?? '';
  if (general.architecture === 'qwen3' && template.includes('<tool_call>')) {
    return toolCallWrapper(library, { canThink: true });
  }
  // A ChatML model with no syntax of its own for tools gets the one that is commonest in ChatML training data.
  if (template.includes('<|im_start|>') && !/tool|function|think/.test(template)) {
    return toolCallWrapper(library, { canThink: false });
  }
  return library.resolveChatWrapper(model, { customWrapperSettings: { qwen: { thoughts: 'discourage' } } });
}

/**
 * ChatML with `<tool_call>` tags: the library's Qwen wrapper, corrected where it differs from Qwen3's own template.
 * Thinking is turned off, since it would use up a reply's tokens and minutes of a processor's time.
 */
export function toolCallWrapper(library: Library, { canThink }: { canThink: boolean }): ChatWrapper {
  const { LlamaText, QwenChatWrapper, SpecialTokensText } = library;
  const emptyTurn = '<|im_start|>assistant\n<|im_end|>\n';

  class ToolCallWrapper extends QwenChatWrapper {
    override generateContextState(options: ChatWrapperGenerateContextStateOptions): ChatWrapperGeneratedContextState {
      const chatHistory = options.chatHistory.map((item) =>
        item.type === 'model' ? { ...item, response: asInTemplate(item.response) } : item,
      );
      const state = super.generateContextState({ ...options, chatHistory });
      // A turn that was stopped after its results has no answer, and an empty one would be an example to follow.
      const contextText = state.contextText.mapValues((value) =>
        value instanceof SpecialTokensText ? new SpecialTokensText(value.value.replaceAll(emptyTurn, '')) : value,
      );
      return { ...state, contextText };
    }

    /** The library would quote and escape the text as JSON. */
    override generateFunctionCallResult(_name: string, _input: unknown, result: string): LlamaText {
      const { prefix, suffix } = this.settings.functions.result;
      return LlamaText(prefix, result, suffix);
    }
  }
  return new ToolCallWrapper({ variation: '3', thoughts: canThink ? 'discourage' : 'auto' });
}

/** No earlier thoughts, and a line break between text and a call. */
function asInTemplate(response: ChatModelResponse['response']): ChatModelResponse['response'] {
  return response
    .filter((item) => typeof item === 'string' || item.type !== 'segment' || !item.ended || item.raw)
    .map((item, index, items) => {
      const next = items[index + 1];
      return typeof item === 'string' && typeof next === 'object' && next.type === 'functionCall' ? `${item}\n` : item;
    });
}

/**
 * The wrapper for one request. The library takes both the prompt and the grammar from one list of functions; here the
 * prompt describes every tool in full, whatever the grammar allows. A forced call starts inside the call's syntax.
 */
export function wrapperForRequest(library: Library, wrapper: ChatWrapper, request: LocalRequest): ChatWrapper {
  const showsJsonSchema = wrapper instanceof library.QwenChatWrapper;
  const availableFunctions = toFunctions(request.tools, (input) =>
    showsJsonSchema ? (input as GbnfJsonSchema) : describedSchema(input),
  );
  const generateContextState: ChatWrapper['generateContextState'] = (options) => {
    const state = wrapper.generateContextState({ ...options, availableFunctions });
    if (!request.mustCall) return state;
    const { contextText, stopGenerationTriggers } = state;
    return {
      contextText,
      stopGenerationTriggers,
      functionCall: { initiallyEngaged: true, disengageInitiallyEngaged: [] },
    };
  };
  return Object.assign(Object.create(wrapper) as ChatWrapper, { generateContextState });
}

export function toFunctions(
  tools: readonly LocalTool[],
  toSchema: (input: JsonObject) => GbnfJsonSchema,
): ChatModelFunctions {
  return Object.fromEntries(
    tools.map(({ name, description, input }) => [name, { description, params: toSchema(input) }]),
  );
}
