import type * as NodeLlamaCpp from 'node-llama-cpp';
import type { ChatHistoryItem, ChatModelResponse, ChatWrapper, LlamaModel, LlamaText } from 'node-llama-cpp';
import type { LocalRequest } from '../protocol';
import { ChatTemplate } from './chat-template';
import { libraryPrompt } from './library-prompt';

/** Passed around rather than imported, since it is optional and only `import()` can load it. */
export type Library = typeof NodeLlamaCpp;

/** What the library's chat call needs to prompt a model for one reply, and to read the calls in it. */
export interface Prompt {
  wrapper: ChatWrapper;
  history: ChatHistoryItem[];
}

export type Prompter = (request: LocalRequest) => Prompt;

/** For a file that carries no template. */
const chatMl =
  '{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n';
/** A noncharacter. It marks the first character of what only looks like one of the model's own tokens. */
const plainMark = '\ufdd0';
const specialTokenTypes = [3, 4];

/**
 * A template that teaches JSON in `<tool_call>` is rendered as it is. The library knows the other syntaxes. Where it
 * finds none it would teach one of its own, which no model was trained on, so that template is rendered here too.
 */
export function prompterFor(library: Library, model: LlamaModel): Prompter {
  const source = model.fileInfo.metadata.tokenizer.chat_template ?? chatMl;
  const teachesJson = source.includes('<tool_call>') && !/<function=|<arg_key>/.test(source);
  const prompter = (teachesJson ? undefined : libraryPrompt(library, model)) ?? templatePrompt(library, model, source);
  return (request) => {
    const prompt = prompter(request);
    return request.mustCall ? { ...prompt, wrapper: insideCall(prompt.wrapper) } : prompt;
  };
}

function templatePrompt(library: Library, model: LlamaModel, source: string): Prompter {
  const { bosString, eosString, shouldPrependBosToken } = model.tokens;
  const template = new ChatTemplate(source, { bos_token: bosString ?? '', eos_token: eosString ?? '' });
  const { functions, segments } = new library.QwenChatWrapper({ variation: '3' }).settings;
  // A small model that means to call sometimes opens the prompt's list of tools instead, and would copy it out.
  const call = { ...functions.call, prefixAlternateMatches: ['<tool_call>', '<tools>'] };
  const markLookalikes = lookalikeMarker(model);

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
      JSON.parse(markLookalikes(JSON.stringify({ messages, tools }))),
      thoughtTokens > 0 && !mustCall,
    );
    const opening = shouldPrependBosToken && bosString && !text.startsWith(bosString) ? bosString : '';
    const pieces = (opening + text)
      .split(new RegExp(`${plainMark}(.)`))
      .map((piece, index) => (index % 2 === 1 ? piece : new library.SpecialTokensText(piece)));
    return { wrapper: new TemplateWrapper(library.LlamaText(pieces)), history: [{ type: 'model', response: [] }] };
  };
}

/** A row that holds `<|im_end|>` must stay text, or it could end its own message and speak as the user. */
function lookalikeMarker(model: LlamaModel): (text: string) => string {
  const { tokens, token_type: types } = model.fileInfo.metadata.tokenizer.ggml;
  const special = tokens.filter((token, id) => specialTokenTypes.includes(types[id] ?? 0) && /^[<[]./.test(token));
  return (text) => special.reduce((marked, token) => marked.replaceAll(token, () => plainMark + token), text);
}

/** A forced call starts inside the call's syntax. */
function insideCall(wrapper: ChatWrapper): ChatWrapper {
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
