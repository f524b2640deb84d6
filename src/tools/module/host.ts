import { join } from 'node:path';
import type { Json } from '../../base/json';
import { currentLanguage } from '../../base/l10n';
import { nodeLaunch } from '../../base/processes/user-process';
import type { Database } from '../../core/ports/database';
import type { CodeOutcome, CodeScope, FoundTool, ModuleSource } from '../../core/ports/tool-host';
import { CodeHost, defaultPatience, type Patience, type Workplace } from '../code/code-host';
import { LoadedCode } from '../code/loaded-code';
import { toolEnvironment } from '../code/tool-environment';
import { CallTransaction } from './call-transaction';
import { type CallRequest, channelDescriptor, type ModuleResult, type Query } from './protocol';

export interface ModuleHostOptions extends Patience {
  /** Holds module-runner.js. */
  dist: string;
  database: Database;
}

const graceMs = 250;

/** Runs the tools of TypeScript and JavaScript modules, each module in a process of its own. */
export class ModuleHost extends CodeHost<ModuleSource> {
  constructor(options: ModuleHostOptions) {
    super((source) => new ModuleWorkplace(source, options), options.idleSeconds);
  }
}

class ModuleWorkplace implements Workplace {
  private readonly code: LoadedCode;

  constructor(
    private readonly source: ModuleSource,
    private readonly options: ModuleHostOptions,
  ) {
    this.code = new LoadedCode(source.file);
  }

  unchangedTools(): Promise<FoundTool[] | undefined> {
    return this.code.unchangedTools();
  }

  async list(signal: AbortSignal): Promise<FoundTool[]> {
    return (await this.code.knownTools()) ?? this.load(signal);
  }

  async call(name: string, input: Json, scope: CodeScope): Promise<CodeOutcome> {
    const { context, limits, signal } = scope;
    await this.load(signal);
    const transaction = await CallTransaction.begin(this.options.database, scope);
    const request: CallRequest = { call: name, input, context };
    const outcome = await this.code.call<ModuleResult>(request, {
      seconds: limits.toolSeconds,
      signal,
      graceMs,
      onMessage: ({ query }: { query?: Query }) => {
        if (query) void transaction.answer(query).then((answer) => this.code.send({ answer }));
      },
    });
    const { changes, statements, trace } = await transaction.close();
    const ran = statements.length > 0 && { statements, trace };
    if (outcome.kind !== 'result') return { ...outcome, ...ran };
    const { text, isJson } = outcome.result;
    const structured = isJson && { structured: JSON.parse(text) as Json };
    return { kind: 'done', text, ...structured, ...(changes && { changes }), ...ran };
  }

  letGoOfCopy(): Promise<void> {
    return this.code.end();
  }

  takeLog(): string {
    return this.code.takeLog();
  }

  rest(): Promise<void> {
    return this.code.end();
  }

  private load(signal: AbortSignal): Promise<FoundTool[]> {
    const { dist, loadSeconds = defaultPatience.loadSeconds } = this.options;
    const { copy, folder, holdsClock } = this.source;
    // The editor's own Node can ignore NODE_OPTIONS.
    const hooks = copy ? [copy.nodeHook, ...(holdsClock ? [copy.clockHook] : [])] : [];
    const node = nodeLaunch(
      [...hooks.flatMap((hook) => ['--require', hook]), join(dist, 'module-runner.js')],
      folder,
      toolEnvironment(this.source),
    );
    return this.code.load(
      {
        launch: {
          ...node,
          stdio: ['ignore', 'pipe', 'pipe', 'overlapped'],
          channel: [channelDescriptor, channelDescriptor],
        },
        seconds: loadSeconds,
        language: currentLanguage(),
      },
      signal,
    );
  }
}
