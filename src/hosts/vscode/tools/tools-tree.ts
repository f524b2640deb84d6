import * as vscode from 'vscode';
import { enabledEdit } from '../../../agent-file/editing/edits';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import { errorsAmong } from '../../../base/problems';
import { isCode, mayWrite, type Tool } from '../../../core/log/setup';
import { programTools } from '../../../views/program-run';
import { toolKindLabel } from '../../../views/tool-facts';
import { saveAgentFile, sourceOf } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';
import type { Agents } from '../agents/agents';
import type { Focus } from '../focus';
import { coalesce } from '../ui/coalesce';
import { DrawnRows } from '../ui/drawn-rows';
import { themeIcon } from '../ui/icons';
import { showError } from '../ui/show-error';
import { moveBreakpointsWithTools } from './tool-breakpoints';

export interface ToolItem {
  agent: AgentHandle;
  tool: Tool;
}

const approvalLabels = { never: t`runs at once`, ask: t`asks first`, deny: t`always denied` };

function treeItemOf({ agent, tool }: ToolItem): vscode.TreeItem {
  const hasBreakpoint = agent.breakpoints.has(tool.name);
  const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
  const isOwn = tool.kind !== 'program';
  const description = [toolKindLabel(tool), isOwn && approvalLabels[tool.approval], hasBreakpoint && t`breakpoint`]
    .filter(Boolean)
    .join(' · ');
  return Object.assign(new vscode.TreeItem(tool.name), {
    id: `${agent.file}/${tool.name}`,
    description,
    tooltip: [tool.description, isOwn && `approval: ${tool.approval}`].filter(Boolean).join('\n'),
    iconPath: hasBreakpoint
      ? themeIcon('debug-breakpoint', 'error')
      : themeIcon(isCode(tool) ? (tool.kind === 'mcp' ? 'plug' : 'code') : mayWrite(tool) ? 'edit' : 'search'),
    checkboxState: isOwn
      ? { state: tool.enabled ? Checked : Unchecked, tooltip: t`Offer this tool to the model` }
      : undefined,
    contextValue: isOwn ? ',tool,try,' : ',tool,',
    accessibilityInformation: { label: `${tool.name}, ${description}` },
  });
}

/** A program's tools are known from its requests: those of the shown branch, else of its latest run. */
export async function toolsOf(agent: AgentHandle, focus: Focus): Promise<Tool[]> {
  if (!(await agent.hasProgram())) return (await agent.checked()).agent?.setup.tools ?? [];
  const shown = focus.agent === agent ? await focus.shownBranch() : undefined;
  if (shown) return programTools(shown.log.tree, [shown.branch]);
  const tree = (await agent.controller.list())[0]?.log?.tree;
  return tree ? programTools(tree, tree.branches) : [];
}

/** The Tools view: the tools of the agent in focus, as its saved file has them. */
export class ToolsTree implements vscode.TreeDataProvider<ToolItem> {
  private readonly changed = new vscode.EventEmitter<ToolItem[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView('spotter.tools', { treeDataProvider: this });
  private readonly rows = new DrawnRows<ToolItem>(async (parent) => (parent ? [] : this.readRows()), treeItemOf);
  /** One at a time, or an edit would take the one before it, not yet saved, for the user's own. */
  private edits: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly agents: Agents,
    private readonly focus: Focus,
    subscriptions: vscode.Disposable[],
  ) {
    const refresh = coalesce(60, () => this.redraw());
    subscriptions.push(
      this.view,
      agents.onDidChange(
        ({ change }) => (!change || (change.kind === 'event' && change.event.type === 'setup')) && refresh(),
      ),
      focus.onDidMove(refresh),
      vscode.window.onDidChangeActiveTextEditor(refresh),
      this.view.onDidChangeCheckboxState(({ items }) => {
        for (const [item, state] of items)
          this.edits = this.edits.then(() => this.check(item, state === vscode.TreeItemCheckboxState.Checked));
      }),
    );
  }

  getChildren(): Promise<ToolItem[]> {
    return this.rows.draw();
  }

  getTreeItem(element: ToolItem): vscode.TreeItem {
    const command = { command: 'spotter.goToTool', title: t`Go to Definition`, arguments: [element] };
    return Object.assign(treeItemOf(element), { command });
  }

  private async readRows(): Promise<ToolItem[]> {
    await this.agents.ready;
    const agent = this.focus.editedAgent;
    const checked = await agent?.checked();
    const [problem] = errorsAmong(checked?.problems ?? []);
    const tools = agent ? await toolsOf(agent, this.focus) : [];
    void vscode.commands.executeCommand('setContext', 'spotter.hasNoTools', !problem && tools.length === 0);
    this.view.description = agent?.name;
    this.view.message =
      problem &&
      (checked?.isServerFault
        ? t`The database cannot be used now, so nothing can run. The chat says why.`
        : t`The agent file has errors, so nothing can run. Line ${problem.line}: ${withoutLinks(problem.message)}`);
    return agent ? tools.map((tool) => ({ agent, tool })) : [];
  }

  private async redraw(): Promise<void> {
    const agent = this.focus.editedAgent;
    if (agent && !(await agent.hasProgram())) await moveBreakpointsWithTools(agent);
    const outdated = await this.rows.outdated();
    if (outdated?.length !== 0) this.changed.fire(outdated);
  }

  /** The box shows the saved file, so it is put back unless the edit got there. */
  private async check(item: ToolItem, isEnabled: boolean): Promise<void> {
    const isSaved = await setEnabled(item, isEnabled).catch(showError);
    if (!isSaved) this.changed.fire([item]);
  }
}

/** Edits the text in place. The file is saved only if that saves nothing else of the user's: the result says so. */
async function setEnabled({ agent, tool }: ToolItem, isEnabled: boolean): Promise<boolean> {
  const origin = (await agent.checked()).agent?.origins.get(tool.name);
  const document = await vscode.workspace.openTextDocument(agent.uri);
  const wasSaved = !document.isDirty;
  const { start, end, text } = enabledEdit(sourceOf(document), tool.name, isEnabled, origin?.code && origin.entry);
  const edit = new vscode.WorkspaceEdit();
  edit.replace(agent.uri, new vscode.Range(document.positionAt(start), document.positionAt(end)), text);
  if (!(await vscode.workspace.applyEdit(edit)))
    throw new UserError(
      t`The agent file could not be edited, so ${tool.name} is as it was. Check that it is not read-only.`,
    );
  if (!wasSaved) {
    void vscode.window.showInformationMessage(
      t`The agent file has unsaved changes. Save it for this one to take effect.`,
    );
    return false;
  }
  await saveAgentFile(agent).catch(() => {
    throw new UserError(t`The agent file could not be saved, so ${tool.name} is as it was. Save it or revert it.`);
  });
  return true;
}
