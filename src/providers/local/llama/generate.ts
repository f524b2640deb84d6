import { randomInt } from 'node:crypto';
import type {
  ChatWrapper,
  LLamaChatContextShiftOptions,
  LlamaChatResponse,
  LlamaContextSequence,
  LlamaModel,
  Token,
  TokenBias,
} from 'node-llama-cpp';
import { t } from '../../../base/l10n';
import type { CallOptions, ModelOutcome } from '../../../core/ports/model';
import { failure } from '../../shared/failure';
import type { LocalRequest } from '../protocol';
import type { Library, PromptBuilder } from './prompt-types';
import { ReplyBuilder } from './reply';
import { grammarSchema, toFunctions } from './schema';

export interface LoadedModel {
  library: Library;
  sequence: LlamaContextSequence;
  buildPrompt: PromptBuilder;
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
const minimumReplyTokens = 8;
/** Evaluating a prompt in batches of this size is about as fast as all at once, and can be shown and stopped. */
const tokensPerBatch = 64;

export interface GenerateOptions extends Pick<CallOptions, 'signal' | 'onDelta'> {
  onPrompt(text: string): void;
  /** A call's arguments are being generated, which no delta shows. */
  onWork(): void;
}

export async function generate(
  { library, sequence, buildPrompt }: LoadedModel,
  request: LocalRequest,
  options: GenerateOptions,
): Promise<ModelOutcome> {
  const { signal, onDelta, onPrompt, onWork } = options;
  const { model, contextSize, tokenMeter } = sequence;
  const { wrapper, history } = buildPrompt(request);
  const prompt = wrapper.generateContextState({ chatHistory: history }).contextText.tokenize(model.tokenizer);
  if (prompt.length + minimumReplyTokens >= contextSize) return overflow(prompt.length, sequence);
  onPrompt(model.detokenize(prompt, true));

  const reply = new ReplyBuilder(
    request.tools.map(({ name }) => name),
    onDelta,
  );
  const windowFull = new AbortController();
  const callable = request.tools.filter((tool) => request.callable.includes(tool.name));
  const cacheReadTokens = await evaluatePrompt(sequence, prompt, options);
  if (signal.aborted) return { cancelled: true };
  const outputTokensBefore = tokenMeter.usedOutputTokens;
  const chat = new library.LlamaChat({ contextSequence: sequence, chatWrapper: wrapper });

  let stopReason: string;
  try {
    const { metadata } = await chat.generateResponse(history, {
      signal: AbortSignal.any([signal, windowFull.signal]),
      contextShift: abortWhenWindowIsFull(windowFull),
      functions: toFunctions(callable, grammarSchema),
      // A model that did not choose to call tends to repeat the call. It can ask for more in its next reply.
      maxParallelFunctionCalls: request.mustCall ? 1 : undefined,
      tokenBias: callable.length === 0 ? biasAgainstCalls(library, model, wrapper) : undefined,
      maxTokens: request.maxTokens,
      budgets: {
        thoughtTokens: request.thoughtTokens || Math.ceil(request.maxTokens / 2),
        includeCurrentResponse: false,
      },
      temperature: request.temperature,
      topP: request.topP,
      // The library's default would punish a model for copying an id or a name from a result.
      repeatPenalty: false,
      // The library's own seed is the clock's second, which would make a quick rerun a copy.
      seed: randomInt(2 ** 31),
      customStopTriggers: request.stopSequences,
      onResponseChunk: (chunk) =>
        chunk.type === 'segment' && chunk.segmentType === 'thought'
          ? reply.addReasoning(chunk.text)
          : reply.addText(chunk.text),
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
    stopReason = 'model_context_window_exceeded';
  } finally {
    chat.dispose();
  }

  const finished = reply.finish(stopReason);
  if (windowFull.signal.aborted && finished.blocks.length === 0) return overflow(prompt.length, sequence);
  const outputTokens = tokenMeter.usedOutputTokens - outputTokensBefore;
  return {
    reply: { ...finished, usage: { inputTokens: prompt.length - cacheReadTokens, outputTokens, cacheReadTokens } },
  };
}

/** Evaluates the new tokens, except the last batch, which generation evaluates. Resolves to how many were cached. */
async function evaluatePrompt(
  sequence: LlamaContextSequence,
  prompt: Token[],
  { signal, onDelta }: GenerateOptions,
): Promise<number> {
  // The last token is always read again, to get the next one.
  await sequence.adaptStateToTokens(prompt.slice(0, -1), false);
  const known = sequence.nextTokenIndex;
  for (let at = known; !signal.aborted; at += tokensPerBatch) {
    onDelta({ kind: 'activity', text: t`Reading the prompt`, done: (at - known) / (prompt.length - known) });
    if (at + tokensPerBatch >= prompt.length) break;
    await sequence.evaluateWithoutGeneratingNewTokens(prompt.slice(at, at + tokensPerBatch));
  }
  return known;
}

/** When the window fills, the library drops old messages, and does so too if a strategy throws. An abort stops it. */
function abortWhenWindowIsFull(windowFull: AbortController): LLamaChatContextShiftOptions {
  return {
    size: minimumReplyTokens,
    strategy: () => {
      windowFull.abort();
      return { chatHistory: [] };
    },
  };
}

/** Earlier calls in the history tempt a model to write another. Where one token opens a call, it is ruled out. */
function biasAgainstCalls(library: Library, model: LlamaModel, wrapper: ChatWrapper): TokenBias | undefined {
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
