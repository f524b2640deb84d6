import * as vscode from 'vscode';
import { mayWrite, toolNature } from '../conversation/views/tool-facts';
import { isCode, type Tool } from '../core/agent';
import { t } from '../core/l10n';
import { withoutLinks } from '../core/plain-text';
import { errorsAmong } from '../core/problems';
import type { AgentHandle } from './agent-handle';
import type { Agents } from './agents';
import { coalesce } from './coalesce';
import type { Focus } from './focus';
import { themeIcon } from './icons';
import { showError } from './show-error';

export interface ToolItem {
  agent: AgentHandle;
  tool: Tool;
}

const approvalLabels = { never: t`runs at once`, ask: t`asks first`, deny: t`always denied` };

/** The Tools view: the tools of the agent in focus, as its saved file has them. */
export class ToolsTree implements vscode.TreeDataProvider<ToolItem>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView('spotter.tools', { treeDataProvider: this });
  private readonly subscriptions: vscode.Disposable[];
  private drawn: AgentHandle | undefined;

  constructor(
    private readonly agents: Agents,
    private readonly focus: Focus,
  ) {
    const refresh = coalesce(60, () => this.changed.fire());
    // A click on a checkbox can be lost while the view is redrawn, so it is not redrawn for nothing.
    const follow = (): unknown => focus.edited === this.drawn || refresh();
    this.subscriptions = [
      this.view,
      agents.onDidChange(({ change }) => change || refresh()),
      focus.onDidMove(follow),
      vscode.window.onDidChangeActiveTextEditor(follow),
      this.view.onDidChangeCheckboxState(async ({ items }) => {
        for (const [item, state] of items) {
          await setEnabled(item, state === vscode.TreeItemCheckboxState.Checked).catch((error: unknown) => {
            showError(error);
          });
        }
        refresh();
      }),
    ];
  }

  async getChildren(): Promise<ToolItem[]> {
    await this.agents.ready;
    const agent = this.focus.edited;
    this.drawn = agent;
    const checked = await agent?.checked();
    const [problem] = errorsAmong(checked?.problems ?? []);
    const tools = checked?.agent?.setup.tools ?? [];
    void vscode.commands.executeCommand('setContext', 'spotter.hasNoTools', !problem && tools.length === 0);
    this.view.description = agent?.name;
    this.view.message = problem
      ? t`The agent file has errors, so nothing can run. Line ${problem.line}: ${withoutLinks(problem.message)}`
      : undefined;
    return agent ? tools.map((tool) => ({ agent, tool })) : [];
  }

  getTreeItem(element: ToolItem): vscode.TreeItem {
    const { agent, tool } = element;
    const hasBreakpoint = agent.breakpoints.has(tool.name);
    const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
    const description = [toolNature(tool), approvalLabels[tool.approval], hasBreakpoint && t`breakpoint`]
      .filter(Boolean)
      .join(' · ');
    return Object.assign(new vscode.TreeItem(tool.name), {
      id: `${agent.file}/${tool.name}`,
      description,
      tooltip: [tool.description, `approval: ${tool.approval}`].filter(Boolean).join('\n'),
      iconPath: hasBreakpoint
        ? themeIcon('debug-breakpoint', 'error')
        : themeIcon(isCode(tool) ? (tool.kind === 'mcp' ? 'plug' : 'code') : mayWrite(tool) ? 'edit' : 'search'),
      checkboxState: { state: tool.enabled ? Checked : Unchecked, tooltip: t`Offer this tool to the model` },
      contextValue: ',tool,',
      accessibilityInformation: { label: `${tool.name}, ${description}` },
      command: { command: 'spotter.goToTool', title: t`Go to Definition`, arguments: [element] },
    });
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
  }
}

/** Edits the text in place. The file is saved only if that saves nothing else of the user's. */
async function setEnabled({ agent, tool }: ToolItem, isEnabled: boolean): Promise<void> {
  const [{ enabledEdit }, { sourceOf }] = await Promise.all([import('../agent-file/edits'), import('./agent-source')]);
  const document = await vscode.workspace.openTextDocument(agent.uri);
  const wasSaved = !document.isDirty;
  const origin = (await agent.checked()).agent?.origins.get(tool.name);
  const { start, end, text } = enabledEdit(sourceOf(document), tool.name, isEnabled, origin?.code && origin.entry);
  const edit = new vscode.WorkspaceEdit();
  edit.replace(agent.uri, new vscode.Range(document.positionAt(start), document.positionAt(end)), text);
  await vscode.workspace.applyEdit(edit);
  if (wasSaved) await document.save();
  else
    void vscode.window.showInformationMessage(
      t`The agent file has unsaved changes. Save it for this one to take effect.`,
    );
}
