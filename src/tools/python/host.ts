import { join } from 'node:path';
import { t } from '../../base/l10n';
import type { CodeOutcome, CodeScope, PythonSource } from '../../core/ports/tool-host';
import { FileHost } from '../code/file-host';
import type { CallRequest } from '../code/runner-api';
import { toolEnvironment } from '../code/tool-environment';
import type { FileHostOptions, RunnerLaunch, ToolFile } from '../code/tool-file';
import { findInterpreter } from './interpreter';

export interface PythonHostOptions extends FileHostOptions {
  /** Holds the `python` folder. */
  resources: string;
  /** The interpreter that the editor's setting names. */
  interpreter?: () => string | undefined;
}

/** Runs the Strands and LangChain tools of Python files. The runner is resources/python/spotter_runner.py. */
export class PythonHost extends FileHost<PythonSource, PythonHostOptions> {
  /** A framework is slow to import, so the runner is kept if it has no copy of a file open, nor read one while importing. */
  releaseCopy(source: PythonSource): Promise<void> {
    return this.withFile(source, async (file, signal) => {
      if (source.protectsServer || !(await file.isFreeOfCopy(signal))) await file.end();
    });
  }

  /** A file that read rows while it was imported must see its own write too. */
  afterWriteToCopy(source: PythonSource): Promise<void> {
    return this.releaseCopy(source);
  }

  protected launch(source: PythonSource): RunnerLaunch {
    const { folder, databaseEnv } = source;
    const interpreter = findInterpreter(folder, this.options.interpreter?.());
    const runner = join(this.options.resources, 'python', 'spotter_runner.py');
    return {
      command: interpreter,
      args: ['-u', runner, ...(databaseEnv && !source.protectsServer ? [databaseEnv.name] : [])],
      cwd: folder,
      env: { ...toolEnvironment(source), PYTHONIOENCODING: 'utf-8' },
      descriptors: [0, 1],
      explainStart: ({ code, message }) =>
        t`Python could not be started as "${interpreter}" (${code === 'ENOENT' ? t`not found` : message}). Install Python 3.10 or later and make a .venv in ${folder}, or set SPOTTER_PYTHON to an interpreter.`,
    };
  }

  protected callTool(file: ToolFile, request: CallRequest, { limits, signal }: CodeScope): Promise<CodeOutcome> {
    return file.call(request, { seconds: limits.toolSeconds, signal });
  }
}
