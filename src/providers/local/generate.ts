import { randomInt } from 'node:crypto';
import type {
  ChatWrapper,
  LLamaChatContextShiftOptions,
  LlamaChatResponse,
  LlamaContextSequence,
  LlamaModel,
  TokenBias,
} from 'node-llama-cpp';
import { t } from '../../core/l10n';
import type { CallOptions, ModelOutcome } from '../../core/model';
import { type Library, toFunctions, wrapperForRequest } from './prompt';
import { failure, type LocalRequest } from './protocol';
import { ReplyBuilder } from './reply';
import { grammarSchema } from './schema';

export interface LoadedModel {
  library: Library;
  sequence: LlamaContextSequence;
  wrapper: ChatWrapper;
}

const stopReasons: Record<LlamaChatResponse['metadata']['stopReason'], string> = {
  eogToken: 'end_turn',
  stopGenerationTrigger: 'end_turn',
  functionCalls: 'tool_use',
  maxTokens: 'max_tokens',
  customStopTrigger: 'stop_sequence',
  abort: 'end_turn',
};
/** A prompt that leaves less room than this for its reply does not fit. */
const leastRoom = 8;

/** One reply. `onWork` is called as a call's arguments are generated, which no delta shows. */
export async function generate(
  { library, sequence, wrapper }: LoadedModel,
  request: LocalRequest,
  { signal, onDelta, onWork }: CallOptions & { onWork(): void },
): Promise<ModelOutcome> {
  const { model, contextSize, tokenMeter } = sequence;
  const chatWrapper = wrapperForRequest(library, wrapper, request);
  const prompt = chatWrapper
    .generateContextState({ chatHistory: request.history })
    .contextText.tokenize(model.tokenizer);
  if (prompt.length + leastRoom >= contextSize) return overflow(prompt.length, sequence);

  // The last token is always evaluated again, to get the next one.
  const cacheReadTokens = Math.min(sequence.compareContextTokens(prompt).firstDifferentIndex, prompt.length - 1);
  const outputTokensBefore = tokenMeter.usedOutputTokens;
  const reply = new ReplyBuilder(onDelta);
  const windowFull = new AbortController();
  const callable = request.tools.filter((tool) => request.callable.includes(tool.name));
  const chat = new library.LlamaChat({ contextSequence: sequence, chatWrapper });

  let stopReason: string;
  try {
    const { metadata } = await chat.generateResponse(request.history, {
      signal: AbortSignal.any([signal, windowFull.signal]),
      contextShift: stopInsteadOfForgetting(windowFull),
      functions: toFunctions(callable, grammarSchema),
      // A model that did not choose to call tends to repeat the call. It can ask for more in its next reply.
      maxParallelFunctionCalls: request.mustCall ? 1 : undefined,
      tokenBias: callable.length === 0 ? withoutCalls(library, model, wrapper) : undefined,
      maxTokens: request.maxTokens,
      budgets: { thoughtTokens: Math.ceil(request.maxTokens / 2), includeCurrentResponse: false },
      temperature: request.temperature,
      topP: request.topP,
      // The library's own seed is the clock's second, which would make a quick rerun a copy.
      seed: randomInt(2 ** 31),
      customStopTriggers: request.stopSequences,
      onResponseChunk: (chunk) =>
        reply.add(chunk.type === 'segment' && chunk.segmentType === 'thought' ? 'reasoning' : 'text', chunk.text),
      onFunctionCallParamsChunk: ({ functionName, paramsChunk }) => {
        reply.addArguments(functionName, paramsChunk);
        onWork();
      },
      onFunctionCall: ({ functionName, params }) => reply.finishCall(functionName, params),
    });
    stopReason = stopReasons[metadata.stopReason];
  } catch (error) {
    if (signal.aborted) return { cancelled: true };
    if (!windowFull.signal.aborted) throw error;
    if (reply.blocks().length === 0) return overflow(prompt.length, sequence);
    stopReason = 'model_context_window_exceeded';
  } finally {
    chat.dispose();
  }

  const outputTokens = tokenMeter.usedOutputTokens - outputTokensBefore;
  const usage = { inputTokens: prompt.length - cacheReadTokens, outputTokens, cacheReadTokens };
  return { reply: { blocks: reply.blocks(), stopReason, usage } };
}

/** When the window fills, the library drops old messages, and does so too if a strategy throws. An abort stops it. */
function stopInsteadOfForgetting(windowFull: AbortController): LLamaChatContextShiftOptions {
  return {
    size: leastRoom,
    strategy: () => {
      windowFull.abort();
      return { chatHistory: [] };
    },
  };
}

/** Earlier calls in the history tempt a model to write another. Where one token opens a call, it is ruled out. */
function withoutCalls(library: Library, model: LlamaModel, wrapper: ChatWrapper): TokenBias | undefined {
  const [opening] = library.LlamaText(wrapper.settings.functions.call.prefix).tokenize(model.tokenizer);
  if (opening === undefined || !/tool|function/i.test(model.detokenize([opening], true))) return undefined;
  return new library.TokenBias(model.tokenizer).set(opening, 'never');
}

function overflow(promptTokens: number, { contextSize, model }: LlamaContextSequence): ModelOutcome {
  const raise =
    contextSize < model.trainContextSize ? t`, or raise model.contextTokens (up to ${model.trainContextSize})` : '';
  const message = t`The conversation takes ${promptTokens} tokens, which leaves no room for a reply in the model's window of ${contextSize}. Start a new conversation${raise}.`;
  return { failure: failure('context_overflow', message) };
}
