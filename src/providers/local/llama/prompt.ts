import type * as NodeLlamaCpp from 'node-llama-cpp';
import type { ChatModelResponse, ChatWrapper, LlamaModel, LlamaText } from 'node-llama-cpp';
import { ChatTemplate } from './chat-template';
import { libraryPromptBuilder } from './library-prompt';
import type { Library, PromptBuilder } from './prompt-types';

/** For a file that carries no template. */
const chatMl =
  '{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n';
/** A noncharacter. It goes before text that spells a special token, so that this is tokenized as plain text. */
const escapeMark = '\ufdd0';
const specialTokenTypes = [3, 4];

/**
 * A template whose calls are JSON in `<tool_call>` is rendered here. Other syntaxes go to the library, unless it knows
 * none for the model: it would then use a syntax of its own, which no model was trained on.
 */
export function promptBuilderFor(library: Library, model: LlamaModel): PromptBuilder {
  const source = model.fileInfo.metadata.tokenizer.chat_template ?? chatMl;
  const usesJsonCalls = source.includes('<tool_call>') && !/<function=|<arg_key>/.test(source);
  const buildPrompt =
    (usesJsonCalls ? undefined : libraryPromptBuilder(library, model)) ?? templatePromptBuilder(library, model, source);
  return (request) => {
    const prompt = buildPrompt(request);
    return request.mustCall ? { ...prompt, wrapper: startInsideCall(prompt.wrapper) } : prompt;
  };
}

function templatePromptBuilder(library: Library, model: LlamaModel, source: string): PromptBuilder {
  const { bosString, eosString, shouldPrependBosToken } = model.tokens;
  const template = new ChatTemplate(source, { bos_token: bosString ?? '', eos_token: eosString ?? '' });
  const { functions, segments } = new library.QwenChatWrapper({ variation: '3' }).settings;
  // A small model that means to call sometimes opens the prompt's list of tools instead, and would copy it out.
  const call = { ...functions.call, prefixAlternateMatches: ['<tool_call>', '<tools>'] };
  const escapeSpecialTokens = specialTokenEscaper(model);

  class TemplateWrapper extends library.ChatWrapper {
    readonly wrapperName = 'Template';
    override readonly settings = { supportsSystemMessages: true, functions: { ...functions, call }, segments };

    constructor(private readonly prompt: LlamaText) {
      super();
    }

    /** The history is in the prompt already, so all that the library adds is the reply so far. */
    override generateContextState({
      chatHistory,
    }: NodeLlamaCpp.ChatWrapperGenerateContextStateOptions): NodeLlamaCpp.ChatWrapperGeneratedContextState {
      const { response } = chatHistory.at(-1) as ChatModelResponse;
      const contextText = library.LlamaText(this.prompt, this.generateModelResponseText(response));
      return { contextText, stopGenerationTriggers: [] };
    }
  }

  return ({ messages, tools, thoughtTokens, mustCall }) => {
    const text = template.render(
      JSON.parse(escapeSpecialTokens(JSON.stringify({ messages, tools }))),
      thoughtTokens > 0 && !mustCall,
    );
    const opening = shouldPrependBosToken && bosString && !text.startsWith(bosString) ? bosString : '';
    const pieces = (opening + text)
      .split(new RegExp(`${escapeMark}(.)`))
      .map((piece, index) => (index % 2 === 1 ? piece : new library.SpecialTokensText(piece)));
    return { wrapper: new TemplateWrapper(library.LlamaText(pieces)), history: [{ type: 'model', response: [] }] };
  };
}

/** A row that holds `<|im_end|>` must stay text, or it could end its own message and speak as the user. */
function specialTokenEscaper(model: LlamaModel): (text: string) => string {
  const { tokens, token_type: types } = model.fileInfo.metadata.tokenizer.ggml;
  const special = tokens.filter((token, id) => specialTokenTypes.includes(types[id] ?? 0) && /^[<[]./.test(token));
  return (text) => special.reduce((marked, token) => marked.replaceAll(token, () => escapeMark + token), text);
}

/** A forced call starts inside the call's syntax. */
function startInsideCall(wrapper: ChatWrapper): ChatWrapper {
  const generateContextState: ChatWrapper['generateContextState'] = (options) => {
    const { contextText, stopGenerationTriggers } = wrapper.generateContextState(options);
    return {
      contextText,
      stopGenerationTriggers,
      functionCall: { initiallyEngaged: true, disengageInitiallyEngaged: [] },
    };
  };
  return Object.assign(Object.create(wrapper) as ChatWrapper, { generateContextState });
}
