import { stat } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { englishOf, UserError } from '../../base/errors';
import { parseJson } from '../../base/json';
import { counted, t } from '../../base/l10n';
import { OutputLog } from '../../base/processes/output-log';
import { countedInEnglish } from '../../base/text';
import { type PipeLaunch, pipeChannel } from '../../base/workers/channels';
import { type AskOptions, Client } from '../../base/workers/client';
import { Interrupted, MessageTooLarge, PeerLost } from '../../base/workers/errors';
import { Queue } from '../../base/workers/queue';
import type { CodeOutcome, FoundTool } from '../../core/ports/tool-host';
import type { CallRequest, Query, QueryAnswer, RunnerApi } from './runner-api';
import { areUnchanged, revisionOf, type SourceFiles } from './source-files';

export interface RunnerLaunch extends PipeLaunch {
  /** The message for a program that could not be started. */
  explainStart?(error: NodeJS.ErrnoException): string;
}

export interface FileHostOptions {
  /** For starting a runner and importing the code. */
  loadSeconds?: number;
  /** How long an unused runner is kept. */
  idleSeconds?: number;
}

const freeOfCopySeconds = 5;

/** One file of tools, and the runner that has imported it. An edit ends the runner: nothing is reloaded in place. */
export class ToolFile {
  isCalling = false;
  private readonly queue = new Queue();
  private idleTimer: NodeJS.Timeout | undefined;
  private runner: Client<RunnerApi> | undefined;
  private log = new OutputLog();
  /** Outlasts an idle runner, so that listing the tools need not start one. */
  private loaded: { tools: FoundTool[]; files: SourceFiles; command: string } | undefined;

  constructor(
    private readonly path: string,
    private readonly options: FileHostOptions,
  ) {}

  /** Runs work when no other is using the file. The runner is ended once it has been idle. */
  exclusive<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const { idleSeconds = 300 } = this.options;
    return this.queue.run(() => {
      clearTimeout(this.idleTimer);
      return work().finally(() => {
        this.idleTimer = setTimeout(() => void this.queue.run(() => this.end()), idleSeconds * 1000).unref();
      });
    }, signal);
  }

  /** The tools as last loaded, unless their code has changed. Safe during a call. */
  async unchangedTools(): Promise<FoundTool[] | undefined> {
    const { loaded } = this;
    return loaded && (await areUnchanged(loaded.files)) ? loaded.tools : undefined;
  }

  async list(launch: RunnerLaunch, signal: AbortSignal): Promise<FoundTool[]> {
    return (await this.toolsLoadedBy(launch)) ?? this.restart(launch, signal);
  }

  /** Starts a runner, unless one is running the code as it is now. Rejects with a UserError. */
  async start(launch: RunnerLaunch, signal: AbortSignal): Promise<void> {
    if (!(await this.toolsLoadedBy(launch)) || !this.runner?.running) await this.restart(launch, signal);
  }

  /** Follows `start`. The request is sent once, whatever happens. */
  async call(request: CallRequest, options: AskOptions<never, Query, QueryAnswer>): Promise<CodeOutcome> {
    const { runner, loaded } = this;
    if (!runner || !loaded?.tools.some(({ name }) => name === request.name)) {
      return { kind: 'error', message: `${this.path} has no tool named ${request.name} now.` };
    }
    try {
      const { failed, text, images, mayBeJson, json, mustEnd, files } = await runner.ask('call', request, options);
      loaded.files = { ...files, ...loaded.files };
      if (mustEnd) await this.end();
      if (failed) return { kind: 'error', message: text };
      const structured = mayBeJson ? parseJson(text) : undefined;
      return {
        kind: 'done',
        text,
        ...(images?.length && { images }),
        ...(structured !== undefined && { structured }),
        ...(json && { json }),
      };
    } catch (error) {
      await this.end();
      return outcomeOfLostCall(error);
    }
  }

  /** False also when the runner is gone, or too busy to answer. */
  async isFreeOfCopy(signal: AbortSignal): Promise<boolean> {
    const answer = this.runner?.ask('isFreeOfCopy', undefined, { seconds: freeOfCopySeconds, signal });
    return (await answer?.catch(() => false)) ?? false;
  }

  async takeLog(): Promise<string> {
    // Output comes by another pipe than the reply, and can be read a turn of the event loop later.
    await nextTurn();
    await nextTurn();
    return this.log.take().trimEnd();
  }

  /** Ends the runner and its descendants. The file can be started again. */
  async end(): Promise<void> {
    await this.runner?.end();
  }

  private async toolsLoadedBy({ command }: RunnerLaunch): Promise<FoundTool[] | undefined> {
    return this.loaded?.command === command ? this.unchangedTools() : undefined;
  }

  private async restart(launch: RunnerLaunch, signal: AbortSignal): Promise<FoundTool[]> {
    await this.end();
    this.loaded = undefined;
    this.log = new OutputLog();
    if (!(await stat(this.path).catch(() => undefined))?.isFile()) {
      throw new UserError(() => t`There is no file ${this.path}. Create it, or correct the path in the agent file.`);
    }
    signal.throwIfAborted();
    const seconds = this.options.loadSeconds ?? 30;
    this.runner = new Client(pipeChannel(launch, (text) => this.log.add(text)));
    try {
      const { tools, files } = await this.runner.ask('load', this.path, { seconds, signal });
      const revision = revisionOf(files);
      this.loaded = { tools: tools.map((tool) => ({ ...tool, revision })), files, command: launch.command };
      return this.loaded.tools;
    } catch (error) {
      await this.end();
      if (error instanceof UserError) throw error;
      const { explainStart } = launch;
      const cause = error instanceof PeerLost && error.ending.error;
      if (cause && explainStart) throw new UserError(() => explainStart(cause));
      const lastLines = (await this.takeLog()).split(/\r?\n/).slice(-5).join('\n').slice(-1000);
      throw new UserError(() => `${explainLostLoad(error, this.path, seconds)}\n${lastLines}`.trim());
    }
  }
}

function explainLostLoad(error: unknown, file: string, seconds: number): string {
  const advice = t`Its top level should only define tools: move other work into them.`;
  if (error instanceof PeerLost) return t`Loading ${file} ended its process (${error.message}). ${advice}`;
  if (error instanceof MessageTooLarge) return t`Loading ${file} gave a list of tools too large to read. Shorten it.`;
  return error instanceof Interrupted && error.reason === 'timeout'
    ? t`Loading ${file} took more than ${counted(seconds, 'second')}. ${advice}`
    : t`Loading ${file} was stopped.`;
}

function outcomeOfLostCall(error: unknown): CodeOutcome {
  if (error instanceof Interrupted) return { kind: error.reason };
  const message =
    error instanceof MessageTooLarge
      ? `The tool gave more than ${countedInEnglish(error.maxCharacters, 'character')} at once. Ask for less.`
      : `The tool's process ended before it gave a result (${englishOf(error)}).`;
  return { kind: 'error', message };
}
