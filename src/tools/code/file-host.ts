import { englishOf, messageOf, UserError } from '../../base/errors';
import type { Json } from '../../base/json';
import { t } from '../../base/l10n';
import { defaultEngine } from '../../core/log/data-state';
import type { CodeOutcome, CodeScope, FoundTool, ToolHost, ToolSource } from '../../core/ports/tool-host';
import type { CallRequest } from './runner-api';
import { type FileHostOptions, type RunnerLaunch, ToolFile } from './tool-file';

/** The base of hosts whose tools are defined in a file. Each file has one runner, which takes one call at a time. */
export abstract class FileHost<Source extends ToolSource & { file: string }, Options extends FileHostOptions>
  implements ToolHost<Source>
{
  private readonly files = new Map<string, ToolFile>();
  private readonly disposal = new AbortController();

  constructor(protected readonly options: Options) {}

  /** How to start the runner of a source. */
  protected abstract launch(source: Source): RunnerLaunch;

  /** Calls a tool of a file whose runner has started. */
  protected abstract callTool(file: ToolFile, request: CallRequest, scope: CodeScope): Promise<CodeOutcome>;

  abstract releaseCopy(source: Source): Promise<void>;

  async listDuringCall(source: Source): Promise<FoundTool[] | undefined> {
    const file = this.open(source);
    return file.isCalling ? file.unchangedTools() : undefined;
  }

  list(source: Source, stop?: AbortSignal): Promise<FoundTool[]> {
    return this.withFile(source, (file, signal) => file.list(this.launch(source), signal), stop).catch(
      (error: unknown) => {
        throw error instanceof UserError ? error : new UserError(t`The tools could not be loaded: ${messageOf(error)}`);
      },
    );
  }

  call(source: Source, name: string, input: Json, scope: CodeScope): Promise<CodeOutcome> {
    const toOutcome = (error: unknown): CodeOutcome =>
      scope.signal.aborted || this.disposal.signal.aborted
        ? { kind: 'cancelled' }
        : { kind: 'error', message: englishOf(error) };
    const callWithLog = async (file: ToolFile, signal: AbortSignal): Promise<CodeOutcome> => {
      file.isCalling = true;
      let outcome: CodeOutcome;
      try {
        await file.start(this.launch(source), signal);
        outcome = await this.callTool(
          file,
          { name, input, context: scope.context, engine: scope.data.engine ?? defaultEngine },
          { ...scope, signal },
        );
      } catch (error) {
        outcome = toOutcome(error);
      }
      const log = await file.takeLog();
      file.isCalling = false;
      return log ? { ...outcome, log } : outcome;
    };
    return this.withFile(source, callWithLog, scope.signal).catch(toOutcome);
  }

  async dispose(): Promise<void> {
    this.disposal.abort();
    await Promise.all([...this.files.values()].map((file) => file.exclusive(() => file.end())));
  }

  /** Runs work when no other is using the source's file. Its signal also fires when the host is disposed of. */
  protected withFile<T>(
    source: Source,
    work: (file: ToolFile, signal: AbortSignal) => Promise<T>,
    stop?: AbortSignal,
  ): Promise<T> {
    const signal = AbortSignal.any([this.disposal.signal, ...(stop ? [stop] : [])]);
    const file = this.open(source);
    return file.exclusive(() => work(file, signal), signal);
  }

  private open(source: Source): ToolFile {
    const entries = Object.entries(source).filter(([, value]) => value !== undefined);
    const key = JSON.stringify(entries.sort());
    const file = this.files.get(key) ?? new ToolFile(source.file, this.options);
    this.files.set(key, file);
    return file;
  }
}
