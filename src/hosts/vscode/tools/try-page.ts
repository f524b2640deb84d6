import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { BadFile, errorsAmong } from '../../../base/problems';
import { typedCall } from '../../../conversation/typed-call';
import { argumentSummary } from '../../../core/log/calls';
import { canRewind, findTool, type Setup, type Tool } from '../../../core/log/setup';
import { shortDigest } from '../../../features/cases/digest';
import { resultView } from '../../../views/call-details';
import { lackedSignIn, outcomeState } from '../../../views/labels';
import { argumentsJson, fitsForm, formFields, renamedToolName } from '../../../views/try-form';
import type { TryRequest, TryResult, TryView } from '../../webview/try/protocol';
import { saveAgentFile } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';
import type { Page, PageTab, Subject } from '../pages/page-tab';

export interface TrySubject extends Subject {
  tool: string;
  /** The last run's result, and the tool as it was then. */
  last?: { name: string; definition: string; shown: TryResult };
}

/** A form that calls one tool with no model. */
export class TryPage implements Page {
  private names: string[] = [];
  private running: AbortController | undefined;

  constructor(private readonly tab: PageTab<TrySubject>) {}

  async view(): Promise<TryView> {
    const { tool, definition } = await this.asSaved();
    const { last } = this.tab.subject;
    return {
      name: tool.name,
      description: tool.description,
      fields: formFields(tool.input),
      isRewound: canRewind(tool),
      isRunning: this.running !== undefined,
      last: last?.name === tool.name ? { ...last.shown, isOld: last.definition !== definition } : undefined,
    };
  }

  async handle(request: TryRequest): Promise<void> {
    if (request.type === 'stop') return this.running?.abort();
    if (this.running) return;
    this.running = new AbortController();
    this.tab.change({ last: undefined });
    try {
      await this.run(request.tool, new Map(request.values), AbortSignal.any([this.running.signal, this.tab.closed]));
    } finally {
      this.running = undefined;
    }
  }

  private async run(name: string, values: Map<string, string>, signal: AbortSignal): Promise<void> {
    const { agent } = this.tab;
    await saveAgentFile(agent);
    agent.invalidate();
    const { tool, definition } = await this.asSaved();
    const fields = formFields(tool.input);
    if (tool.name !== name || !fitsForm(fields, values))
      throw new UserError(t`Your edit changed this form, so nothing was run. Check the arguments, and run it again.`);
    const call = typedCall(name, argumentsJson(fields, values));
    const record = await agent.controller.tryCall(call, { approvals: 'grant' }, signal);
    const lacked = lackedSignIn(record, await setupOf(agent));
    const advice =
      lacked &&
      t`In a conversation, ${`$${lacked.name}`} is set by ${lacked.tools}. To try this tool alone, give ${lacked.name} a value under context in the agent file, for now.`;
    const shown = {
      state: outcomeState(record),
      arguments: argumentSummary(record),
      result: resultView(record),
      advice,
    };
    this.tab.change({ last: { name, definition, shown } });
  }

  /** `definition` stands for all that a result depends on in the agent file. */
  private async asSaved(): Promise<{ tool: Tool; definition: string }> {
    const setup = await setupOf(this.tab.agent);
    const names = setup.tools.map(({ name }) => name);
    const newName = renamedToolName(this.tab.subject.tool, this.names, names);
    if (newName) this.tab.change({ tool: newName });
    const tool = toolIn(setup, this.tab.subject.tool);
    this.names = names;
    return { tool, definition: shortDigest([tool, setup.context, setup.limits, setup.foreignKeys]) };
  }
}

export async function setupOf(handle: AgentHandle): Promise<Setup> {
  const { agent, problems } = await handle.checked();
  if (!agent) throw new BadFile(errorsAmong(problems));
  return agent.setup;
}

export function toolIn(setup: Setup, name: string): Tool {
  const tool = findTool(setup, name);
  if (tool) return tool;
  throw new UserError(t`The agent file no longer has a tool named ${name}. Choose Try above one of its tools.`);
}
