import { stat } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { basename } from 'node:path';
import type { Llama, LlamaContextSequence, LlamaModel } from 'node-llama-cpp';
import { messageOf } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { FailureKind, ModelFailure } from '../../../core/ports/model';
import { failure } from '../../shared/failure';
import type { LocalCall } from '../protocol';
import { useExactDetokenizer } from './exact-text';
import type { LoadedModel } from './generate';
import { promptBuilderFor } from './prompt';
import { PromptCache } from './prompt-cache';
import type { Library } from './prompt-types';

/** Keeps one model in memory, with the prompt that it has already evaluated. */
export class Engine {
  private runtime: { library: Library; llama: Llama } | undefined;
  private current: { key: string; loaded: LoadedModel; promptCache?: PromptCache } | undefined;
  private model: LlamaModel | undefined;
  private firstError: string | undefined;

  async load(
    { file, call: { contextTokens }, promptCacheFolder }: LocalCall,
    onLoading: (text: string) => void,
  ): Promise<LoadedModel | { failure: ModelFailure }> {
    const key = JSON.stringify([file, (await stat(file)).mtimeMs, contextTokens]);
    if (this.current?.key === key) return this.current.loaded;
    onLoading(t`Loading ${basename(file)}`);
    await this.unload();

    try {
      this.runtime ??= await this.start();
    } catch (error) {
      return this.failed('no_runtime', t`llama.cpp does not start on this computer`, error, t`Use another provider.`);
    }
    const { library, llama } = this.runtime;
    const useLess = t`Use a smaller model, or lower model.contextTokens.`;
    this.firstError = undefined;
    try {
      this.model = await llama.loadModel({ modelPath: file });
    } catch (error) {
      return error instanceof library.InsufficientMemoryError
        ? this.failed('provider_error', t`${file} does not fit in memory`, error, useLess)
        : this.failed('wrong_model', t`${file} cannot be loaded`, error, t`Download it again, or use another model.`);
    }
    useExactDetokenizer(this.model);
    const contextSize = Math.min(contextTokens, this.model.trainContextSize);
    let sequence: LlamaContextSequence;
    try {
      sequence = (await this.model.createContext({ contextSize })).getSequence();
    } catch (error) {
      return this.failed('provider_error', t`A window of ${contextSize} tokens cannot be made`, error, useLess);
    }
    const promptCache = promptCacheFolder ? new PromptCache(promptCacheFolder, key, sequence) : undefined;
    await promptCache?.restore();
    this.current = {
      key,
      promptCache,
      loaded: { library, sequence, buildPrompt: promptBuilderFor(library, this.model) },
    };
    return this.current.loaded;
  }

  async savePromptCache(): Promise<void> {
    await this.current?.promptCache?.save();
  }

  async unload(): Promise<void> {
    const { model } = this;
    this.current = this.model = undefined;
    await model?.dispose();
  }

  private async start(): Promise<{ library: Library; llama: Llama }> {
    const library = await import('node-llama-cpp');
    const llama = await library.getLlama({
      build: 'never',
      skipDownload: true,
      progressLogs: false,
      logLevel: library.LlamaLogLevel.error,
      logger: (_level, message) => {
        this.firstError ??= message.trim();
        process.stderr.write(`${message}\n`);
      },
    });
    // The library takes at least four threads, and threads that outnumber the cores spend their time waiting.
    llama.maxThreads = Math.max(1, Math.min(llama.cpuMathCores, availableParallelism()));
    return { library, llama };
  }

  /** llama.cpp logs the real cause, and the library then throws only "Failed to load". */
  private failed(kind: FailureKind, what: string, error: unknown, nextStep: string): { failure: ModelFailure } {
    return { failure: failure(kind, `${what} (${this.firstError ?? messageOf(error)}). ${nextStep}`) };
  }
}
