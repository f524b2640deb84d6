import { join } from 'node:path';
import type { Database, DataState } from '../../core/database';
import { type Json, parseJson } from '../../core/json';
import { t } from '../../core/l10n';
import type { CodeOutcome, CodeScope, FoundTool, PythonSource } from '../../core/tool-host';
import { CodeHost, defaultPatience, type Patience, type Workplace } from '../../processes/code-host';
import { userEnvironment } from '../../processes/environment';
import { LoadedCode } from '../../processes/loaded-code';
import { findInterpreter } from './interpreter';
import { WorkingCopy } from './working-copy';

export interface PythonHostOptions extends Patience {
  /** Holds the `python` folder. */
  resources: string;
  database: Database;
  /** The interpreter that the editor's setting names. */
  interpreter?: () => string | undefined;
  /** For listing a file that reads its tables as it is imported. Asked for only when an empty database will not do. */
  startingData?: () => Promise<DataState | undefined>;
}

/** What spotter_tools.py and spotter_runner.py reply to a call. */
interface PythonResult {
  failed: boolean;
  text: string;
  /** The text may be a value that Strands has turned into JSON. */
  mayBeJson: boolean;
  /** A transaction is open that only the end of the process can roll back. */
  isStuck: boolean;
}

/** Runs the Strands `@tool` functions of Python files, each file in a process of its own. */
export class PythonHost extends CodeHost<PythonSource> {
  constructor(options: PythonHostOptions) {
    super((source) => new PythonWorkplace(source, options), options.idleSeconds);
  }
}

class PythonWorkplace implements Workplace {
  private readonly code: LoadedCode;
  private copy: WorkingCopy | undefined;
  private interpreter = '';

  constructor(
    private readonly source: PythonSource,
    private readonly options: PythonHostOptions,
  ) {
    this.code = new LoadedCode(source.file);
  }

  async list(signal: AbortSignal): Promise<FoundTool[]> {
    await this.followInterpreter();
    const known = await this.code.knownTools();
    if (known) return known;
    await this.prepareCopy(undefined, signal);
    try {
      return await this.load(signal);
    } catch (error) {
      const data = this.copy && /no such table/.test(String(error)) && (await this.options.startingData?.());
      if (!data) throw error;
      await this.prepareCopy(data, signal);
      return this.load(signal);
    }
  }

  async call(name: string, input: Json, { data, context, limits, signal }: CodeScope): Promise<CodeOutcome> {
    await this.followInterpreter();
    await this.prepareCopy(data, signal);
    await this.load(signal);
    const request = { call: name, input, context };
    const outcome = await this.code.call<PythonResult>(request, { seconds: limits.toolSeconds, signal });
    if (outcome.kind !== 'result') return outcome;
    const { failed, text, mayBeJson, isStuck } = outcome.result;
    if (isStuck) await this.code.end();
    if (failed) return { kind: 'error', message: text };
    const changes = await this.copy?.changesSince(data, signal);
    return { kind: 'done', text, ...(mayBeJson && structuredIn(text)), ...(changes && { changes }) };
  }

  takeLog(): string {
    return this.code.takeLog();
  }

  async rest(): Promise<void> {
    await this.code.end();
    await this.copy?.remove();
    this.copy = undefined;
  }

  private async followInterpreter(): Promise<void> {
    const interpreter = findInterpreter(this.source.folder, this.options.interpreter?.());
    if (interpreter !== this.interpreter) await this.code.forget();
    this.interpreter = interpreter;
  }

  private async prepareCopy(state: DataState | undefined, signal: AbortSignal): Promise<void> {
    if (!this.source.databaseEnv) return;
    this.copy ??= new WorkingCopy(this.options.database);
    if (state && (await this.copy.holds(state))) return;
    // A process that has the old file open, or read it while importing, would go on with the old data.
    if (!(await this.code.confirms({ isFreeOfCopy: true }, signal))) await this.code.end();
    await this.copy.replaceWith(state);
  }

  private load(signal: AbortSignal): Promise<FoundTool[]> {
    const { resources, loadSeconds = defaultPatience.loadSeconds } = this.options;
    const { folder, databaseEnv, protects = '' } = this.source;
    const copyVariable = databaseEnv && this.copy ? { [databaseEnv]: this.copy.path } : {};
    return this.code.load(
      {
        launch: {
          command: this.interpreter,
          args: ['-u', join(resources, 'python', 'spotter_runner.py'), ...Object.keys(copyVariable)],
          cwd: folder,
          env: userEnvironment({ PYTHONIOENCODING: 'utf-8', SPOTTER_PROTECTS: protects, ...copyVariable }),
          channel: [0, 1],
        },
        seconds: loadSeconds,
        explainStart: ({ code, message }) =>
          t`Python could not be started as "${this.interpreter}" (${code === 'ENOENT' ? t`not found` : message}). Install Python 3.10 or later and make a .venv in ${folder}, or set SPOTTER_PYTHON to an interpreter.`,
      },
      signal,
    );
  }
}

function structuredIn(text: string): { structured: Json } | undefined {
  const structured = parseJson(text);
  return structured === undefined ? undefined : { structured };
}
