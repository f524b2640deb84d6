import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import { currentLanguage, t } from '../../base/l10n';
import type { CallOptions, ModelOutcome } from '../../core/ports/model';
import { type FromChild, failure, type LocalCall, type ToChild } from './protocol';

/** What a process and a GPU driver need. It lists what is allowed, since a credential can have any name. */
const inheritedVariables = new RegExp(
  '^(PATH|PATHEXT|HOME|USERPROFILE|SYSTEMROOT|SYSTEMDRIVE|WINDIR|PROGRAMFILES.*|(LOCAL)?APPDATA|TEMP|TMP|TMPDIR|LANG|' +
    'LC_.*|(DY)?LD_LIBRARY_PATH|CUDA_(PATH.*|VISIBLE_DEVICES)|VK_.*|GGML_.*|NODE_LLAMA_CPP_GPU)$',
  'i',
);
/** Generation stops within a token. Loading and a piece of the prompt take longer, so after this long the process is ended. */
const cancelGraceMs = 1000;
const keptLogCharacters = 2000;
const longestTimerMs = 2 ** 31 - 1;

interface ProcessOptions extends Pick<CallOptions, 'signal' | 'onDelta'> {
  onPrompt(text: string): void;
}

/** One child process, which takes one call at a time. */
export class ModelProcess {
  private readonly child: ChildProcess;
  /** Resolves to how the process ended. */
  private readonly ended: Promise<string>;
  private log = '';
  private running = true;

  constructor(script: string) {
    const inherited = Object.entries(process.env).filter(([name]) => inheritedVariables.test(name));
    // In VS Code, execPath is Electron. spawn, unlike fork, passes on none of the host's own flags.
    this.child = spawn(process.execPath, [script], {
      cwd: dirname(process.execPath),
      env: { ...Object.fromEntries(inherited), ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      windowsHide: true,
    });
    this.child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.log = (this.log + text).slice(-keptLogCharacters);
    });
    this.ended = new Promise((resolve) => {
      const onEnd = (how: string): void => {
        this.running = false;
        resolve(how);
      };
      this.child.on('error', (error) => onEnd(error.message));
      this.child.on('exit', () => {
        this.running = false;
      });
      // `close` comes after the last of stderr, which says why.
      this.child.on('close', (code, signal) => onEnd(signal ?? t`exit code ${String(code)}`));
    });
  }

  get usable(): boolean {
    return this.running;
  }

  /** Settles when the child is free again or gone. Never rejects. */
  async call(
    request: LocalCall,
    idleSeconds: number,
    { signal, onDelta, onPrompt }: ProcessOptions,
  ): Promise<ModelOutcome> {
    let finish: (outcome: ModelOutcome) => void;
    const finished = new Promise<ModelOutcome>((resolve) => {
      finish = resolve;
    });
    const giveUp = (outcome: ModelOutcome): void => {
      finish(outcome);
      void this.end();
    };
    let timer = setTimeout(() => giveUp(stalled(idleSeconds)), Math.min(idleSeconds * 1000, longestTimerMs));
    const onMessage = (message: FromChild): void => {
      if ('outcome' in message) finish(message.outcome);
      else if (!signal.aborted) {
        timer.refresh();
        if ('delta' in message) onDelta(message.delta);
        if ('prompt' in message) onPrompt(message.prompt);
      }
    };
    const onAbort = (): void => {
      this.send({ cancel: true });
      clearTimeout(timer);
      timer = setTimeout(() => giveUp({ cancelled: true }), cancelGraceMs).unref();
      this.keepParentAlive(false);
    };

    this.log = '';
    this.keepParentAlive(true);
    this.child.on('message', onMessage);
    signal.addEventListener('abort', onAbort);
    const language = currentLanguage();
    this.send({ ...request, ...(language.tag !== 'en' && { language }) });
    const outcome = await Promise.race([finished, this.ended.then((how) => crashed(how, this.log))]);
    clearTimeout(timer);
    signal.removeEventListener('abort', onAbort);
    this.child.off('message', onMessage);
    if (this.running) this.keepParentAlive(false);
    return outcome;
  }

  /** The child holds nothing worth saving, and a gentler signal would wait for llama.cpp. */
  async end(): Promise<void> {
    this.running = false;
    this.keepParentAlive(true);
    this.child.kill('SIGKILL');
    await this.ended;
  }

  private send(message: ToChild): void {
    // A send fails only when the process is going, which `ended` reports.
    if (this.child.connected) this.child.send(message, () => undefined);
  }

  private keepParentAlive(keep: boolean): void {
    for (const handle of [this.child, this.child.channel, this.child.stderr as Socket | null]) {
      if (keep) handle?.ref();
      else handle?.unref();
    }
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
