import type { DebugProtocol } from '@vscode/debugprotocol';
import { messageOf, UserError } from '../../../base/errors';
import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { givenIn, setupAfter } from '../../../conversation/given-context';
import { setValuesIn } from '../../../core/log/fold-sets';
import { type Context, findTool } from '../../../core/log/setup';
import { unsetValues } from '../../../data/context-values';
import { programTools } from '../../../views/program-run';
import type { Debuggee } from '../debuggee';
import type { LoopPoint } from '../points';
import { AgentLines } from './agent-lines';
import { eventRule, writeRule } from './event-rules';
import type { Rule, RuleScope } from './rules';
import { modelTest, toolNamed, toolTest } from './step-rules';

export interface Hit {
  reason: Rule['reason'];
  text: string;
  ids: number[];
  /** For the Debug Console, when the stop needs explaining. */
  note?: string;
}

interface Breakpoint {
  id: number;
  /** Where the user set it, if that was in the gutter. */
  line?: number;
  make(scope: RuleScope): Rule | Promise<Rule>;
  /** A string is the reason why it cannot work. */
  rule?: Promise<Rule | string>;
  /** What the editor was last told. */
  shown?: DebugProtocol.Breakpoint;
}

/** Each request of the protocol replaces the breakpoints of its own kind. */
type Kind = 'line' | 'tool' | 'event' | 'table';

/** The breakpoints of one debug session. */
export class Breakpoints {
  private readonly byKind = new Map<Kind, Breakpoint[]>();
  private scope: Promise<RuleScope> | undefined;
  private lastId = 0;
  private knownProblems = new Set<string>();

  constructor(
    private readonly debuggee: Debuggee,
    private readonly context: () => Context,
    /** An edit to the agent file has broken a breakpoint, or mended it. */
    private readonly onChange: (breakpoint: DebugProtocol.Breakpoint) => void,
  ) {}

  setLines(wanted: DebugProtocol.SourceBreakpoint[]): Promise<DebugProtocol.Breakpoint[]> {
    return this.replace('line', wanted, async (breakpoint, scope) => {
      const target = new AgentLines(this.debuggee.file, await this.debuggee.text(), scope.agent).targetAt(
        breakpoint.line,
      );
      if (!target) throw new UserError(t`The loop does not stop here. Set the breakpoint on a tool, or on the model.`);
      const test = await (target.tools ? toolTest(target.tools, breakpoint, scope) : modelTest(breakpoint, scope));
      return { reason: 'breakpoint', line: target.line, test };
    });
  }

  setTools(wanted: DebugProtocol.FunctionBreakpoint[]): Promise<DebugProtocol.Breakpoint[]> {
    return this.replace('tool', wanted, async (breakpoint, scope) => {
      const reason = 'function breakpoint';
      // A program may offer the tool in a later request, and the rule is made again then.
      if (scope.agent.program && !findTool(scope.agent.setup, breakpoint.name.trim()))
        return { reason, test: async () => undefined };
      return { reason, test: await toolTest([toolNamed(breakpoint.name, scope)], breakpoint, scope) };
    });
  }

  setEvents(wanted: DebugProtocol.ExceptionFilterOptions[]): Promise<DebugProtocol.Breakpoint[]> {
    return this.replace('event', wanted, ({ filterId, condition = '' }, scope) =>
      eventRule(filterId, condition, scope),
    );
  }

  setTables(wanted: DebugProtocol.DataBreakpoint[]): Promise<DebugProtocol.Breakpoint[]> {
    return this.replace('table', wanted, ({ dataId }, scope) => writeRule([dataId], scope));
  }

  /** The agent file has changed, so its tools and their arguments may have. */
  forgetAgent(): void {
    this.scope = undefined;
    for (const breakpoint of [...this.byKind.values()].flat()) breakpoint.rule = undefined;
  }

  /** Why breakpoints cannot work, without the problems that the last call returned. */
  async newProblems(): Promise<string[]> {
    const problems = await Promise.all(
      [...this.byKind.values()].flat().map(async (breakpoint) => {
        const [rule, { line }] = [await this.ruleOf(breakpoint), breakpoint];
        if (typeof rule !== 'string') return [];
        return line ? t`The breakpoint on line ${line} will not hold. ${rule}` : t`A breakpoint will not hold. ${rule}`;
      }),
    );
    const known = this.knownProblems;
    this.knownProblems = new Set(problems.flat());
    return [...this.knownProblems].filter((problem) => !known.has(problem));
  }

  /** A breakpoint whose condition fails to run holds, and says why: skipping it silently would hide a hit. */
  async hitAt(point: LoopPoint): Promise<Hit | undefined> {
    let hit: Hit | undefined;
    for (const breakpoint of [...this.byKind.values()].flat()) {
      const rule = await this.ruleOf(breakpoint);
      if (typeof rule === 'string') continue;
      const { reason } = rule;
      const ids = [...(hit?.ids ?? []), breakpoint.id];
      try {
        const text = await rule.test(point);
        const needsNote = reason === 'data breakpoint' || reason === 'exception';
        if (text !== undefined) hit = { reason, text, ...(needsNote && { note: text }), ...hit, ids };
      } catch (error) {
        const text = t`The breakpoint's condition failed. ${messageOf(error)}`;
        hit = { reason, text, note: text, ids };
      }
    }
    const name = point.stop.at === 'call' ? point.stop.call.name : undefined;
    const isInTree = name !== undefined && this.debuggee.toolBreakpoints.has(name);
    return hit ?? (isInTree ? { reason: 'breakpoint', text: t`Before ${name}`, ids: [] } : undefined);
  }

  private replace<Wanted extends object>(
    kind: Kind,
    wanted: Wanted[],
    make: (each: Wanted, scope: RuleScope) => Rule | Promise<Rule>,
  ): Promise<DebugProtocol.Breakpoint[]> {
    const breakpoints = wanted.map(
      (each): Breakpoint => ({
        id: ++this.lastId,
        line: 'line' in each ? Number(each.line) : undefined,
        make: (scope) => make(each, scope),
      }),
    );
    this.byKind.set(kind, breakpoints);
    this.scope = undefined;
    return Promise.all(
      breakpoints.map((breakpoint) => this.ruleOf(breakpoint).then((rule) => toProtocol(breakpoint, rule))),
    );
  }

  private ruleOf(breakpoint: Breakpoint): Promise<Rule | string> {
    breakpoint.rule ??= this.makeRule(breakpoint);
    return breakpoint.rule;
  }

  private async makeRule(breakpoint: Breakpoint): Promise<Rule | string> {
    this.scope ??= this.readScope();
    const { scope } = this;
    // A broken agent file is read again next time: mending it may change nothing that is logged.
    scope.catch(() => scope === this.scope && this.forgetAgent());
    const rule = await scope.then(breakpoint.make).catch(messageOf);
    const [before, now] = [breakpoint.shown, toProtocol(breakpoint, rule)];
    breakpoint.shown = now;
    if (before && !sameJson(before, now)) this.onChange(now);
    return rule;
  }

  private async readScope(): Promise<RuleScope> {
    const { controller } = this.debuggee;
    const database = controller.data;
    const { branch } = this.debuggee.selection();
    const log = await controller.find(branch);
    const given = givenIn(setupAfter(log?.tree.path(branch ?? '') ?? []));
    const inFile = await controller.agent({ context: { ...given, ...this.context() } });
    const tools = inFile.program && log ? programTools(log.tree, log.tree.branches) : inFile.setup.tools;
    const agent = { ...inFile, setup: { ...inFile.setup, tools } };
    const { tables } = await database.inspect(agent.database, []);
    const base = { ...unsetValues(agent.setup), ...agent.context };
    const contextAt: RuleScope['contextAt'] = (point) =>
      controller.contextWith(point ? setValuesIn(point.state()) : {}, base);
    return { agent, contextAt, database, tables: tables.map(({ name }) => name) };
  }
}

function toProtocol({ id }: Breakpoint, rule: Rule | string): DebugProtocol.Breakpoint {
  return typeof rule === 'string' ? { id, verified: false, message: rule } : { id, verified: true, line: rule.line };
}
