import type { CodeTool, Origin } from '../core/agent';
import { withDefaults } from '../core/bindings';
import type { Json } from '../core/json';
import type { FoundTool, ToolHost, ToolSource } from '../core/tool-host';
import { describeUnfinished, type Execution, type RunScope } from './execution';
import { withinLimits } from './result-text';
import { inheritedSecrets } from './secrets';

type Hosts = { [Kind in ToolSource['kind']]: ToolHost<Extract<ToolSource, { kind: Kind }>> };

/** The hosts of every kind of user code. */
export class CodeHosts {
  private readonly listed = new Map<string, Promise<FoundTool[]>>();

  constructor(private readonly hosts: Hosts) {}

  list(source: ToolSource): Promise<FoundTool[]> {
    const tools = this.hostOf(source).list(source);
    this.listed.set(JSON.stringify(source), tools);
    return tools;
  }

  /** What the source had when it was last listed. Starts nothing, so a half-typed command is never run. */
  async remembered(source: ToolSource): Promise<FoundTool[] | undefined> {
    return this.listed.get(JSON.stringify(source));
  }

  async run(
    tool: CodeTool,
    { source, name }: NonNullable<Origin['code']>,
    input: Json,
    scope: RunScope,
  ): Promise<Execution> {
    const { data, context, signal, setup } = scope;
    const { limits, foreignKeys } = setup;
    const began = performance.now();
    const outcome = await this.hostOf(source).call(source, name, withDefaults(tool, input), {
      data,
      context,
      signal,
      limits,
      foreignKeys,
    });
    const secrets = inheritedSecrets();
    const details = {
      ms: Math.round(performance.now() - began),
      ...(outcome.log && { log: secrets.hide(outcome.log) }),
      ...(outcome.statements?.length && { sql: { statements: outcome.statements, parameters: {} } }),
      ...(tool.effects === 'outside' && { notRewound: true as const }),
    };
    const sized = (text: string): ReturnType<typeof withinLimits> =>
      withinLimits([secrets.hide(text)], undefined, limits);
    if (outcome.kind !== 'done') {
      const failure = describeUnfinished(outcome, tool.name, scope, tool);
      return { ...failure, ...sized(failure.text), ...details };
    }
    const { text, structured = text, changes } = outcome;
    return { outcome: 'ok', ...sized(text), structured, ...details, ...(changes && { changes }) };
  }

  async dispose(): Promise<void> {
    await Promise.all(Object.values(this.hosts).map((host) => host.dispose()));
  }

  private hostOf(source: ToolSource): ToolHost<ToolSource> {
    return this.hosts[source.kind];
  }
}
