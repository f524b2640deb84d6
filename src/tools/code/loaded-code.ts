import { stat } from 'node:fs/promises';
import { relayed, type SentError, UserError } from '../../base/errors';
import type { Language } from '../../base/l10n';
import { counted, t } from '../../base/l10n';
import { count } from '../../base/text';
import type { CodeOutcome, FoundTool } from '../../core/ports/tool-host';
import { type AskOptions, longestReplyCharacters, type NoReply, Runner, type RunnerLaunch } from './runner';
import { areCurrent, revisionOf, type SourceFiles } from './source-files';

export type LoadReply = { files: SourceFiles } & ({ tools: FoundTool[] } | SentError);
/** Every reply says which files are loaded by now, since a call can import more. */
export type CallReply<Result> = { files: SourceFiles } & ({ result: Result } | { error: string });
export type Failure = Exclude<CodeOutcome, { kind: 'done' }>;

export interface Loading {
  launch: RunnerLaunch;
  seconds: number;
  /** For a runner that can word its errors in it. */
  language?: Language;
  /** The message for a program that could not be started. */
  explainStart?(error: NodeJS.ErrnoException): string;
}

const questionSeconds = 5;

/** One file of tools, and the process that has it loaded. An edit ends that process: nothing is reloaded in place. */
export class LoadedCode {
  private runner: Runner | undefined;
  private files: SourceFiles = {};
  private tools: FoundTool[] | undefined;

  constructor(private readonly file: string) {}

  /** The tools as last loaded, unless a file has changed since. They outlast an idle process. */
  async knownTools(): Promise<FoundTool[] | undefined> {
    if (this.tools && !(await areCurrent(this.files))) await this.forget();
    return this.tools;
  }

  /** The same, without ending a process whose code has changed. */
  async unchangedTools(): Promise<FoundTool[] | undefined> {
    const { tools, files } = this;
    return tools && (await areCurrent(files)) ? tools : undefined;
  }

  /** Starts a process, unless one is running the code as it is now. Rejects with a UserError. */
  async load({ launch, seconds, language, explainStart }: Loading, signal: AbortSignal): Promise<FoundTool[]> {
    const known = await this.knownTools();
    if (known && this.runner?.running) return known;
    await this.forget();
    if (!(await stat(this.file).catch(() => undefined))?.isFile()) {
      throw new UserError(() => t`There is no file ${this.file}. Create it, or correct the path in the agent file.`);
    }
    signal.throwIfAborted();
    this.runner = new Runner(launch);
    const answer = await this.runner.ask<LoadReply>({ load: this.file, language }, { seconds, signal });
    if (answer.kind === 'reply' && 'tools' in answer.reply) {
      const { files, tools } = answer.reply;
      const revision = revisionOf(files);
      this.files = files;
      this.tools = tools.map((tool) => ({ ...tool, revision }));
      return this.tools;
    }
    await this.end();
    if (answer.kind === 'reply') throw relayed(answer.reply as SentError);
    const cause = answer.kind === 'ended' && answer.error;
    if (cause && explainStart) throw new UserError(() => explainStart(cause));
    const lastLines = this.takeLog().split(/\r?\n/).slice(-5).join('\n').slice(-1000);
    throw new UserError(() => `${whyNotLoaded(this.file, answer, seconds)}\n${lastLines}`.trim());
  }

  /** Follows `load`. The request is sent once, whatever happens. */
  async call<Result>(
    request: { call: string },
    options: AskOptions,
  ): Promise<{ kind: 'result'; result: Result } | Failure> {
    if (!this.runner || !this.tools?.some(({ name }) => name === request.call)) {
      return { kind: 'error', message: `${this.file} has no tool named ${request.call} now.` };
    }
    const answer = await this.runner.ask<CallReply<Result>>(request, options);
    if (answer.kind !== 'reply') return failureOf(answer);
    const { reply } = answer;
    this.files = { ...reply.files, ...this.files };
    return 'error' in reply ? { kind: 'error', message: reply.error } : { kind: 'result', result: reply.result };
  }

  /** Puts a yes-or-no question to the runner itself. One that is gone, or too busy to answer, says no. */
  async confirms(question: object, signal: AbortSignal): Promise<boolean> {
    const answer = await this.runner?.ask<boolean>(question, { seconds: questionSeconds, signal });
    return answer?.kind === 'reply' && answer.reply;
  }

  send(message: object): void {
    this.runner?.send(message);
  }

  takeLog(): string {
    return this.runner?.log.take().trimEnd() ?? '';
  }

  async end(): Promise<void> {
    await this.runner?.end();
  }

  async forget(): Promise<void> {
    await this.end();
    this.runner = undefined;
    this.tools = undefined;
  }
}

function whyNotLoaded(file: string, answer: NoReply, seconds: number): string {
  const advice = t`Its top level should only define tools: move other work into them.`;
  if (answer.kind === 'timeout') return t`Loading ${file} took more than ${counted(seconds, 'second')}. ${advice}`;
  if (answer.kind === 'ended') return t`Loading ${file} ended its process (${answer.how}). ${advice}`;
  return answer.kind === 'cancelled'
    ? t`Loading ${file} was stopped.`
    : t`Loading ${file} gave a list of tools too large to read. Shorten it.`;
}

function failureOf(answer: NoReply): Failure {
  if (answer.kind === 'ended') {
    return { kind: 'error', message: `The tool's process ended before it gave a result (${answer.how}).` };
  }
  if (answer.kind !== 'too_large') return { kind: answer.kind };
  const limit = count(longestReplyCharacters, 'character');
  return { kind: 'error', message: `The tool gave more than ${limit} at once. Ask for less.` };
}
