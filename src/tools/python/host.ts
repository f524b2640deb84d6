import { join } from 'node:path';
import { type Json, parseJson } from '../../base/json';
import { t } from '../../base/l10n';
import type { CodeOutcome, CodeScope, FoundTool, PythonSource } from '../../core/ports/tool-host';
import { CodeHost, defaultPatience, type Patience, type Workplace } from '../code/code-host';
import { LoadedCode } from '../code/loaded-code';
import { toolEnvironment } from '../code/tool-environment';
import { findInterpreter } from './interpreter';

export interface PythonHostOptions extends Patience {
  /** Holds the `python` folder. */
  resources: string;

  /** The interpreter that the editor's setting names. */
  interpreter?: () => string | undefined;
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

  private interpreter = '';

  constructor(
    private readonly source: PythonSource,
    private readonly options: PythonHostOptions,
  ) {
    this.code = new LoadedCode(source.file);
  }

  unchangedTools(): Promise<FoundTool[] | undefined> {
    return this.code.unchangedTools();
  }

  async list(signal: AbortSignal): Promise<FoundTool[]> {
    await this.followInterpreter();
    return (await this.code.knownTools()) ?? this.load(signal);
  }

  async call(name: string, input: Json, { context, limits, signal }: CodeScope): Promise<CodeOutcome> {
    await this.followInterpreter();

    await this.load(signal);
    const request = { call: name, input, context };
    const outcome = await this.code.call<PythonResult>(request, { seconds: limits.toolSeconds, signal });
    if (outcome.kind !== 'result') return outcome;
    const { failed, text, mayBeJson, isStuck } = outcome.result;
    if (isStuck) await this.code.end();
    if (failed) return { kind: 'error', message: text };

    return { kind: 'done', text, ...(mayBeJson && structuredIn(text)) };
  }

  takeLog(): string {
    return this.code.takeLog();
  }

  /** A process that has the old file open, or read it while importing, would go on with the old data. */
  async letGoOfCopy(signal: AbortSignal): Promise<void> {
    if (!(await this.code.confirms({ isFreeOfCopy: true }, signal))) await this.code.end();
  }

  rest(): Promise<void> {
    return this.code.end();
  }

  private async followInterpreter(): Promise<void> {
    const interpreter = findInterpreter(this.source.folder, this.options.interpreter?.());
    if (interpreter !== this.interpreter) await this.code.forget();
    this.interpreter = interpreter;
  }

  private load(signal: AbortSignal): Promise<FoundTool[]> {
    const { resources, loadSeconds = defaultPatience.loadSeconds } = this.options;
    const { folder, databaseEnv } = this.source;
    return this.code.load(
      {
        launch: {
          command: this.interpreter,
          args: ['-u', join(resources, 'python', 'spotter_runner.py'), ...(databaseEnv ? [databaseEnv.name] : [])],
          cwd: folder,
          env: { ...toolEnvironment(this.source), PYTHONIOENCODING: 'utf-8' },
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
