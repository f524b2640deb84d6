import * as vscode from 'vscode';
import { openAgentFile } from '../agent-document';
import type { AgentHandle } from '../agent-handle';
import type { Workbench } from '../workbench';

const { One, Two, Three } = vscode.ViewColumn;
const run = vscode.commands.executeCommand;

/** The share of the height that the chat gets, by what a lesson is about. */
const chatShares = { chat: 0.8, document: 0.45 };
export type Emphasis = keyof typeof chatShares;

const patienceMs = 5000;

/** A walkthrough's tab has no input that an extension can see. Its label varies, and says nothing more. */
function isWalkthrough(tab: vscode.Tab | undefined): boolean {
  return tab !== undefined && tab.input === undefined;
}

function isChat(tab: vscode.Tab | undefined): boolean {
  return tab?.input instanceof vscode.TabInputWebview && tab.input.viewType.endsWith('spotter.chat');
}

function groupIn(column: vscode.ViewColumn): vscode.TabGroup | undefined {
  return vscode.window.tabGroups.all.find((group) => group.viewColumn === column);
}

/** The commands that open and move tabs resolve before they are done. A layout that does not come stops no lesson. */
function until(isSo: () => boolean): Promise<void> {
  return new Promise((resolve) => {
    const { tabGroups } = vscode.window;
    const check = (): unknown => isSo() && finish();
    const listeners = vscode.Disposable.from(tabGroups.onDidChangeTabs(check), tabGroups.onDidChangeTabGroups(check));
    const timer = setTimeout(finish, patienceMs);
    function finish(): void {
      clearTimeout(timer);
      listeners.dispose();
      resolve();
    }
    check();
  });
}

export function openWalkthrough({ extension }: vscode.ExtensionContext, step?: string): Thenable<unknown> {
  const category = `${extension.id}#gettingStarted`;
  return run('workbench.action.openWalkthrough', step ? { category, step } : category);
}

let hasBeenShown = false;

/**
 * VS Code reads extensions' walkthroughs only once one has been asked for. On a new profile it shows its own meanwhile,
 * and stays there, so the first is opened again. Settings and the like look the same, and must not be closed instead.
 */
export async function showWalkthrough(context: vscode.ExtensionContext): Promise<void> {
  const { tabGroups } = vscode.window;
  const isFirst = !hasBeenShown && !tabGroups.all.some(({ tabs }) => tabs.some(isWalkthrough));
  hasBeenShown = true;
  await openWalkthrough(context);
  if (!isFirst) return;
  await until(() => isWalkthrough(tabGroups.activeTabGroup.activeTab));
  const { activeTab } = tabGroups.activeTabGroup;
  if (activeTab && isWalkthrough(activeTab)) await tabGroups.close(activeTab);
  await openWalkthrough(context);
}

/**
 * The chat above the documents, and the walkthrough beside both. Spotter opens everything in the first two groups,
 * so nothing covers the third.
 */
export class Desk {
  private emphasis: Emphasis | undefined;

  constructor(private readonly workbench: Workbench) {}

  async arrange(agent: AgentHandle, step: string, emphasis: Emphasis): Promise<void> {
    const isArranged = groupIn(One)?.tabs.some(isChat) && isWalkthrough(groupIn(Three)?.activeTab);
    const isResized = !isArranged || emphasis !== this.emphasis;
    this.emphasis = emphasis;
    if (!isArranged) {
      await run('workbench.view.extension.spotter');
      await this.putChatFirst();
    }
    if (isResized) {
      const stacked = [{ size: chatShares[emphasis] }, { size: 1 - chatShares[emphasis] }];
      await run('vscode.setEditorLayout', { orientation: 0, groups: [{ size: 0.6, groups: stacked }, { size: 0.4 }] });
    }
    if (!isArranged) {
      await openAgentFile(agent, Two);
      await this.putWalkthroughThird(step);
    }
    this.workbench.chat.show({ takeFocus: false });
    if (!isResized) return;
    await until(() => isChat(groupIn(One)?.activeTab));
    // A new layout draws a webview over its own tab, until its group is next resized.
    for (const nudge of ['focusFirstEditorGroup', 'increaseViewHeight', 'decreaseViewHeight', 'focusThirdEditorGroup'])
      await run(`workbench.action.${nudge}`);
  }

  /** It opens wherever it is already, and forgets its page when moved, so one in the wrong group is closed. */
  private async putWalkthroughThird(step: string): Promise<void> {
    const { tabGroups } = vscode.window;
    for (let attempt = 0; attempt < 3; attempt++) {
      await run('workbench.action.focusThirdEditorGroup');
      await openWalkthrough(this.workbench.context, step);
      await until(() => isWalkthrough(tabGroups.activeTabGroup.activeTab));
      const { activeTab, viewColumn } = tabGroups.activeTabGroup;
      if (!activeTab || !isWalkthrough(activeTab)) continue;
      if (viewColumn === Three) return;
      await tabGroups.close(activeTab);
    }
  }

  private async putChatFirst(): Promise<void> {
    const groupOfChat = (): vscode.TabGroup | undefined =>
      vscode.window.tabGroups.all.find(({ activeTab }) => isChat(activeTab));
    this.workbench.chat.show({ takeFocus: false });
    await until(() => groupOfChat() !== undefined);
    const column = groupOfChat()?.viewColumn ?? One;
    if (column === One) return;
    await run('workbench.action.focusFirstEditorGroup');
    for (let at = One; at < column; at++) await run('workbench.action.focusNextGroup');
    await run('workbench.action.moveEditorToFirstGroup');
  }
}
