import { join } from 'node:path';
import { nodeLaunch } from '../../base/processes/user-process';
import type { Engine } from '../../core/ports/engine';
import type { CodeOutcome, CodeScope, ModuleSource } from '../../core/ports/tool-host';
import { FileHost } from '../code/file-host';
import { type CallRequest, nodeRunnerDescriptor } from '../code/runner-api';
import { toolEnvironment } from '../code/tool-environment';
import type { FileHostOptions, RunnerLaunch, ToolFile } from '../code/tool-file';
import { CallTransaction } from './call-transaction';

export interface ModuleHostOptions extends FileHostOptions {
  /** Holds module-runner.js. */
  dist: string;
  database: Engine;
}

/** How long a tool has to act on its abort signal. */
const graceMs = 250;

/** Runs the tools of TypeScript and JavaScript modules. */
export class ModuleHost extends FileHost<ModuleSource, ModuleHostOptions> {
  releaseCopy(source: ModuleSource): Promise<void> {
    return this.withFile(source, (file) => file.end());
  }

  protected launch(source: ModuleSource): RunnerLaunch {
    const { copy, folder, holdsClock } = source;
    // The editor's own Node can ignore NODE_OPTIONS.
    const hooks = copy ? [copy.nodeHook, ...(holdsClock ? [copy.clockHook] : [])] : [];
    const args = [...hooks.flatMap((hook) => ['--require', hook]), join(this.options.dist, 'module-runner.js')];
    return {
      ...nodeLaunch(args, folder, toolEnvironment(source)),
      stdio: ['ignore', 'pipe', 'pipe', 'overlapped'],
      descriptors: [nodeRunnerDescriptor, nodeRunnerDescriptor],
    };
  }

  protected async callTool(file: ToolFile, request: CallRequest, scope: CodeScope): Promise<CodeOutcome> {
    const transaction = await CallTransaction.begin(this.options.database, scope);
    const outcome = await file.call(request, {
      seconds: scope.limits.toolSeconds,
      signal: scope.signal,
      graceMs,
      onQuestion: (query) => transaction.answer(query),
    });
    const { changes, statements, trace } = await transaction.close();
    return {
      ...outcome,
      ...(outcome.kind === 'done' && changes && { changes }),
      ...(statements.length > 0 && { statements, trace }),
    };
  }
}
