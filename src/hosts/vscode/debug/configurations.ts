import { isAbsolute, join } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { isObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import { withoutIcons } from '../../../base/plain-text';
import { summarize } from '../../../base/text';
import { needsQuestion, type Program } from '../../../core/ports/program';
import type { Launch } from '../../../features/debug/debuggee';
import { saveAgentFile } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';
import { isAgentDocument } from '../agents/agents';
import type { ChatPanel } from '../chat/chat-panel';
import { pickAgent } from '../commands/targets';
import type { Services } from '../services';
import { pickOrType } from '../ui/pick-or-type';
import { showingUserErrors } from '../ui/show-error';
import { showSidebar } from '../ui/sidebar';

export const debugType = 'spotter';

type Configuration = vscode.DebugConfiguration & Partial<Launch>;
type StartingPoint = Pick<Launch, 'question' | 'branch' | 'step'>;

export function configurationFor(agent: AgentHandle, path = agent.file): Configuration {
  return { type: debugType, request: 'launch', name: t`Debug ${agent.name}`, agent: path };
}

/** Makes F5 work with no launch.json, and asks for what a configuration leaves out. */
export class Configurations implements vscode.DebugConfigurationProvider {
  constructor(
    private readonly services: Services,
    private readonly chat: ChatPanel,
  ) {}

  async provideDebugConfigurations(folder: vscode.WorkspaceFolder | undefined): Promise<Configuration[]> {
    await this.services.agents.ready;
    return this.services.agents.all
      .filter((agent) => vscode.workspace.getWorkspaceFolder(agent.uri)?.index === folder?.index)
      .map((agent) => configurationFor(agent, `\${workspaceFolder}/${agent.place.replaceAll('\\', '/')}`));
  }

  resolveDebugConfiguration(_folder: unknown, given: Configuration): Promise<Configuration | undefined> {
    return showingUserErrors(async () => {
      await this.services.agents.ready;
      if (given.agent !== undefined) return given;
      const document = vscode.window.activeTextEditor?.document;
      if (!given.type && document && !isAgentDocument(document)) {
        throw new UserError(t`This is not an agent file. Open one and press F5, or run "Spotter: Debug Agent".`);
      }
      const agent = await pickAgent(undefined, this.services);
      return agent && { ...configurationFor(agent), ...given };
    });
  }

  resolveDebugConfigurationWithSubstitutedVariables(
    folder: vscode.WorkspaceFolder | undefined,
    given: Configuration,
  ): Promise<Configuration | undefined> {
    return showingUserErrors(async () => {
      checkTypes(given);
      const { agent: path = '' } = given;
      const file = isAbsolute(path) ? path : join(folder?.uri.fsPath ?? '', path);
      const { agents } = this.services;
      await agents.ready;
      const isThere =
        agents.find(file) ?? (await vscode.workspace.openTextDocument(file).then(isAgentDocument, () => false));
      if (!isThere) throw new UserError(t`${file} is not an agent file. Correct "agent" in launch.json.`);
      const agent = agents.open(file);
      if (agent.debugOptions)
        throw new UserError(t`${agent.name} is being debugged already. Restart that session, or stop it.`);
      await saveAgentFile(agent);
      const { program } = await agent.controller.agent();
      const startingPoint =
        given.question === undefined && !given.branch ? await this.askStartingPoint(agent, program) : {};
      if (!startingPoint) return undefined;
      await (program ? this.openChatAndTree() : this.openFileAndChat(agent, given));
      // The Debug Console would cover the program's terminal.
      const defaults = program && { stopOnEntry: true, internalConsoleOptions: 'neverOpen' };
      return { ...defaults, ...given, ...startingPoint, agent: agent.file };
    });
  }

  /** A program's agent file has little to show, so the user's own code stays in sight. */
  private async openChatAndTree(): Promise<void> {
    const { chat } = this;
    const column = vscode.window.activeTextEditor?.viewColumn;
    const wouldCover = chat.column !== undefined && chat.column === column;
    chat.show({ takeFocus: false, column: wouldCover ? chat.otherColumn : undefined });
    await showSidebar();
  }

  /** A stop opens no editor, so the agent file and the chat are opened at launch, without taking the keyboard. */
  private async openFileAndChat(agent: AgentHandle, { noDebug }: Configuration): Promise<void> {
    const { chat } = this;
    if (noDebug) return chat.show({ takeFocus: false });
    const file =
      vscode.window.visibleTextEditors.find(({ document }) => document.uri.fsPath === agent.file) ??
      (await vscode.window.showTextDocument(agent.uri, { viewColumn: chat.otherColumn, preserveFocus: true }));
    // A chat in the file's own column would cover it.
    if (file.viewColumn === chat.otherColumn) chat.show({ takeFocus: false });
    else chat.showIfClosed();
    if (vscode.workspace.getConfiguration('debug').get('openDebug') === 'openOnDebugBreak')
      await vscode.commands.executeCommand('workbench.debug.action.focusVariablesView', { preserveFocus: true });
  }

  /** A question that was asked before, one of the file's, a new one, or the conversation that is open. */
  private async askStartingPoint(agent: AgentHandle, program?: Program): Promise<StartingPoint | undefined> {
    const { focus } = this.services;
    const shown = focus.agent === agent ? await focus.shownBranch() : undefined;
    const here = shown && { branch: shown.branch, step: focus.key };
    if ((shown?.stop || shown?.isRunning) && (!program || agent.program.current)) return here;
    if (program && !needsQuestion(program.command)) return {};
    const [{ agent: checked }, recent] = await Promise.all([agent.checked(), agent.controller.list()]);
    const asked = recent.slice(0, 5).flatMap(({ log }) => log?.tree.firstQuestion ?? []);
    const questions = new Map(
      [...asked, ...(checked?.questions ?? [])].map((text) => [withoutIcons(summarize(text, 200)), text]),
    );
    const open = `$(history) ${t`Step through the open conversation`}`;
    const items = [...questions.keys(), ...(here ? [open] : [])].map((label) => ({ label }));
    const answer = await pickOrType({
      title: t`Debug ${agent.name}`,
      placeholder: t`Type a question, or pick one`,
      suggestions: items,
    });
    if (answer === undefined) return undefined;
    return answer === open ? here : { question: questions.get(answer) ?? answer };
  }
}

function checkTypes(given: Configuration): void {
  const types = {
    agent: 'string',
    question: 'string',
    branch: 'string',
    step: 'string',
    approve: 'boolean',
    stopOnEntry: 'boolean',
  };
  for (const [key, type] of Object.entries(types)) {
    if (given[key] !== undefined && typeof given[key] !== type)
      throw new UserError(t`"${key}" in launch.json must be of type ${type}.`);
  }
  const { context = {} } = given;
  if (!isObject(context) || Object.values(context).some((value) => typeof value === 'object' && value !== null)) {
    throw new UserError(t`"context" in launch.json must map names to texts, numbers or booleans.`);
  }
}
