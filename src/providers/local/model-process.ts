import { dirname } from 'node:path';
import { messageOf } from '../../base/errors';
import { t } from '../../base/l10n';
import { processChannel } from '../../base/workers/channels';
import { Client } from '../../base/workers/client';
import { Interrupted } from '../../base/workers/errors';
import type { CallOptions, ModelOutcome } from '../../core/ports/model';
import { failure, type LocalCall, type ModelApi } from './protocol';

/** What a process and a GPU driver need. It lists what is allowed, since a credential can have any name. */
const inheritedVariables = new RegExp(
  '^(PATH|PATHEXT|HOME|USERPROFILE|SYSTEMROOT|SYSTEMDRIVE|WINDIR|PROGRAMFILES.*|(LOCAL)?APPDATA|TEMP|TMP|TMPDIR|LANG|' +
    'LC_.*|(DY)?LD_LIBRARY_PATH|CUDA_(PATH.*|VISIBLE_DEVICES)|VK_.*|GGML_.*|NODE_LLAMA_CPP_GPU)$',
  'i',
);
/** Generation stops within a token. Loading and reading the prompt take longer, and then the process is ended. */
const graceMs = 1000;
const keptLogCharacters = 2000;

interface ProcessOptions extends Pick<CallOptions, 'signal' | 'onDelta'> {
  onPrompt(text: string): void;
}

/** One child process, which takes one call at a time. */
export class ModelProcess {
  private readonly client: Client<ModelApi>;
  private log = '';

  constructor(script: string) {
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => inheritedVariables.test(name)));
    const onStderr = (text: string): void => {
      this.log = (this.log + text).slice(-keptLogCharacters);
    };
    this.client = new Client(processChannel(script, { env, cwd: dirname(process.execPath), onStderr }));
  }

  get usable(): boolean {
    return this.client.running;
  }

  /** Settles when the child is free again or gone. Never rejects. */
  async call(
    request: LocalCall,
    idleSeconds: number,
    { signal, onDelta, onPrompt }: ProcessOptions,
  ): Promise<ModelOutcome> {
    this.log = '';
    try {
      return await this.client.ask('generate', request, {
        seconds: idleSeconds,
        progressRestartsTimer: true,
        signal,
        graceMs,
        onProgress(progress) {
          if ('delta' in progress) onDelta(progress.delta);
          if ('prompt' in progress) onPrompt(progress.prompt);
        },
      });
    } catch (error) {
      if (error instanceof Interrupted && error.reason === 'cancelled') return { cancelled: true };
      void this.end();
      return error instanceof Interrupted ? stalled(idleSeconds) : crashed(messageOf(error), this.log);
    }
  }

  end(): Promise<void> {
    return this.client.end();
  }
}

function stalled(idleSeconds: number): ModelOutcome {
  const message = t`The local model was silent for ${idleSeconds} s. Raise model.idleSeconds, or use a smaller model.`;
  return { failure: failure('stalled', message) };
}

function crashed(how: string, log: string): ModelOutcome {
  const lastLines = log.trim().split(/\r?\n/).slice(-5).join('\n');
  const message = t`The local model's process ended unexpectedly (${how}). Ask again to restart it. If memory is short, use a smaller model or lower model.contextTokens.`;
  return { failure: failure('provider_error', lastLines ? `${message}\n${lastLines}` : message) };
}
