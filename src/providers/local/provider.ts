import { dirname, join } from 'node:path';
import { messageOf } from '../../base/errors';
import { t } from '../../base/l10n';
import { type OpenChannel, processChannel } from '../../base/workers/channels';
import type { Ask } from '../../base/workers/client';
import { Interrupted, PeerLost } from '../../base/workers/errors';
import { RestartingClient } from '../../base/workers/restarting-client';
import { Watchdog } from '../../base/workers/watchdog';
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
import type { LocalModels } from './models';
import type { ModelApi } from './protocol';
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
/** What a process and a GPU driver need. It lists what is allowed, since a credential can have any name. */
const inheritedVariables = new RegExp(
  '^(PATH|PATHEXT|HOME|USERPROFILE|SYSTEMROOT|SYSTEMDRIVE|WINDIR|PROGRAMFILES.*|(LOCAL)?APPDATA|TEMP|TMP|TMPDIR|LANG|' +
    'LC_.*|(DY)?LD_LIBRARY_PATH|CUDA_(PATH.*|VISIBLE_DEVICES)|VK_.*|GGML_.*|NODE_LLAMA_CPP_GPU)$',
  'i',
);
/** Generation stops within a token. Loading and reading the prompt take longer, and then the process is ended. */
const graceMs = 1000;
const keptLogCharacters = 2000;

/** A GGUF model on this computer, run by llama.cpp in a child process. */
export class LocalProvider implements Provider {
  private readonly child: RestartingClient<ModelApi>;
  /** The end of what the child has printed during this call. */
  private log = '';
  readonly wire = toLocalRequest;

  constructor(private readonly options: LocalProviderOptions) {
    const onStderr = (text: string): void => {
      this.log = (this.log + text).slice(-keptLogCharacters);
    };
    const open: OpenChannel = (listener) => {
      const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => inheritedVariables.test(name)));
      const script = join(options.dist, 'local-model.js');
      return processChannel(script, { env, cwd: dirname(process.execPath), onStderr })(listener);
    };
    this.child = new RestartingClient(open, (options.keepLoadedSeconds ?? defaultKeepLoadedSeconds) * 1000);
  }

  async obstacle(model: ModelSettings): Promise<ModelFailure | undefined> {
    const found = await this.locate(model);
    return 'failure' in found ? found.failure : undefined;
  }

  /** Calls run one at a time. An aborted one settles at once, but the next waits until the child has stopped. */
  call(request: ModelRequest, options: CallOptions): Promise<ModelOutcome> {
    const { signal } = options;
    const seconds = request.model.idleSeconds ?? defaultIdleSeconds;
    return new Watchdog(Number.POSITIVE_INFINITY, [signal])
      .run(() => this.child.exclusive((ask) => this.generate(ask, request, seconds, options), signal))
      .catch((error: unknown) => outcomeOfError(error, seconds, this.log));
  }

  dispose(): Promise<void> {
    return this.child.dispose();
  }

  /** A missing runtime comes before a download, so that nobody downloads a model that cannot run. */
  private async locate(model: ModelSettings): Promise<{ file: string } | { failure: ModelFailure }> {
    const { dist, baseFolder, models, host } = this.options;
    const noRuntime = missingRuntime(dist, host);
    return noRuntime ? { failure: noRuntime } : locateModel(model.id, baseFolder, models);
  }

  private async generate(
    ask: Ask<ModelApi>,
    request: ModelRequest,
    seconds: number,
    { onDelta, onSend }: CallOptions,
  ): Promise<ModelOutcome> {
    const found = await this.locate(request.model);
    if ('failure' in found) return found;
    this.log = '';
    const call = toLocalRequest(request);
    const argument = { call, file: found.file, promptCacheFolder: this.options.promptCacheFolder };
    return ask('generate', argument, {
      seconds,
      progressRestartsTimer: true,
      graceMs,
      onProgress(progress) {
        if ('delta' in progress) onDelta(progress.delta);
        if ('prompt' in progress) onSend?.(loggedBody(call, progress.prompt), fitSettings(request.model));
      },
    });
  }
}

function outcomeOfError(error: unknown, idleSeconds: number, log: string): ModelOutcome {
  if (error instanceof Interrupted) {
    const message = t`The local model was silent for ${idleSeconds} s. Raise model.idleSeconds, or use a smaller model.`;
    return error.reason === 'cancelled' ? { cancelled: true } : { failure: failure('stalled', message) };
  }
  if (!(error instanceof PeerLost))
    return { failure: failure('provider_error', t`The local model could not be started: ${messageOf(error)}`) };
  const lastLines = log.trim().split(/\r?\n/).slice(-5).join('\n');
  const message = t`The local model's process ended unexpectedly (${error.message}). Ask again to restart it. If memory is short, use a smaller model or lower model.contextTokens.`;
  return { failure: failure('provider_error', lastLines ? `${message}\n${lastLines}` : message) };
}
