import { join } from 'node:path';
import { messageOf } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import type {
  CallOptions,
  ModelFailure,
  ModelOutcome,
  ModelRequest,
  ModelSettings,
  Provider,
} from '../../core/ports/model';
import { failure } from '../shared/failure';
import { locateModel } from './model-file';
import { ModelProcess } from './model-process';
import type { LocalModels } from './models';
import { fitSettings, loggedBody, toLocalRequest } from './request';
import { type Host, missingRuntime } from './runtime';

export interface LocalProviderOptions {
  /** The folder of the built bundles. */
  dist: string;
  /** The agent file's folder. */
  baseFolder: string;
  models: LocalModels;
  /** Where the evaluated prompt is cached between processes. Its parent is never created. */
  promptCacheFolder?: string;
  /** Chooses the advice for a missing runtime. Without it, the advice covers both. */
  host?: Host;
  /** How long an unused model stays in memory. */
  keepLoadedSeconds?: number;
}

const defaultKeepLoadedSeconds = 300;
/** A slow processor reads a long prompt for minutes, with nothing to show. */
const defaultIdleSeconds = 600;

/** A GGUF model on this computer, run by llama.cpp in a child process. */
export class LocalProvider implements Provider {
  private process: ModelProcess | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private unloadTimer: NodeJS.Timeout | undefined;
  private disposed = false;

  constructor(private readonly options: LocalProviderOptions) {}

  async obstacle(model: ModelSettings): Promise<ModelFailure | undefined> {
    const found = await this.locate(model);
    return 'failure' in found ? found.failure : undefined;
  }

  wire(request: ModelRequest): JsonObject {
    return toLocalRequest(request);
  }

  /** Calls run one at a time. An aborted one settles at once, but the next waits until the child has stopped. */
  call(request: ModelRequest, options: CallOptions): Promise<ModelOutcome> {
    const { signal } = options;
    if (signal.aborted) return Promise.resolve({ cancelled: true });
    return new Promise((resolve) => {
      const onAbort = (): void => resolve({ cancelled: true });
      signal.addEventListener('abort', onAbort);
      this.queue = this.queue
        .then(() => this.run(request, options))
        .catch((error: unknown) => ({
          failure: failure('provider_error', t`The local model could not be started: ${messageOf(error)}`),
        }))
        .then((outcome) => {
          signal.removeEventListener('abort', onAbort);
          resolve(this.disposed ? { cancelled: true } : outcome);
        });
    });
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    clearTimeout(this.unloadTimer);
    await this.process?.end();
  }

  /** A missing runtime comes before a download, so that nobody downloads a model that cannot run. */
  private async locate(model: ModelSettings): Promise<{ file: string } | { failure: ModelFailure }> {
    const { dist, baseFolder, models, host } = this.options;
    const noRuntime = missingRuntime(dist, host);
    return noRuntime ? { failure: noRuntime } : locateModel(model.id, baseFolder, models);
  }

  private async run(request: ModelRequest, options: CallOptions): Promise<ModelOutcome> {
    const found = await this.locate(request.model);
    if (this.disposed || options.signal.aborted) return { cancelled: true };
    if ('failure' in found) return found;

    clearTimeout(this.unloadTimer);
    if (!this.process?.usable) this.process = new ModelProcess(join(this.options.dist, 'local-model.js'));
    const child = this.process;
    const idleSeconds = request.model.idleSeconds ?? defaultIdleSeconds;
    const call = toLocalRequest(request);
    const outcome = await child.call(
      { call, file: found.file, promptCacheFolder: this.options.promptCacheFolder },
      idleSeconds,
      {
        ...options,
        onPrompt: (prompt) => options.onSend?.(loggedBody(call, prompt), fitSettings(request.model)),
      },
    );
    const keepMs = (this.options.keepLoadedSeconds ?? defaultKeepLoadedSeconds) * 1000;
    if (child.usable) this.unloadTimer = setTimeout(() => void child.end(), keepMs).unref();
    return outcome;
  }
}
