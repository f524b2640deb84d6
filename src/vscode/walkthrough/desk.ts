import * as vscode from 'vscode';
import { openAgentFile } from '../agent-document';
import type { AgentHandle } from '../agent-handle';
import type { Workbench } from '../workbench';

const { One, Two, Three } = vscode.ViewColumn;
const run = vscode.commands.executeCommand;

/** The share of the height that the chat gets, by what a lesson is about. */
const chatShares = { chat: 0.8, document: 0.45 };
export type Emphasis = keyof typeof chatShares;

const patienceMs = 3000;

/** A walkthrough's tab has no input that an extension can see. Its label varies, and says nothing more. */
function isWalkthrough(tab: vscode.Tab | undefined): boolean {
  return tab !== undefined && tab.input === undefined;
}

function isChat(tab: vscode.Tab | undefined): boolean {
  return tab?.input instanceof vscode.TabInputWebview && tab.input.viewType.endsWith('spotter.chat');
}

function tabsIn(column: vscode.ViewColumn): readonly vscode.Tab[] {
  return vscode.window.tabGroups.all.find((group) => group.viewColumn === column)?.tabs ?? [];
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

/**
 * The chat above the documents, and the walkthrough beside both. Spotter opens everything in the first two groups,
 * so nothing covers the third.
 */
export class Desk {
  private emphasis: Emphasis | undefined;

  constructor(private readonly workbench: Workbench) {}

  async arrange(agent: AgentHandle, step: string, emphasis: Emphasis): Promise<void> {
    const { chat, context } = this.workbench;
    const { tabGroups } = vscode.window;
    const isArranged = tabsIn(One).some(isChat) && tabsIn(Three).some(isWalkthrough);
    if (!isArranged) {
      await run('workbench.view.extension.spotter');
      chat.show({ takeFocus: true });
      await until(() => isChat(tabGroups.activeTabGroup.activeTab));
      await run('workbench.action.moveEditorToFirstGroup');
      await until(() => tabsIn(One).some(isChat));
      // Opening it again is the one way to tell its tab from that of the settings.
      await openWalkthrough(context, step);
      await until(() => isWalkthrough(tabGroups.activeTabGroup.activeTab));
      const { activeTab } = tabGroups.activeTabGroup;
      if (activeTab && isWalkthrough(activeTab)) await tabGroups.close(activeTab);
    }
    if (!isArranged || emphasis !== this.emphasis) {
      const stacked = [{ size: chatShares[emphasis] }, { size: 1 - chatShares[emphasis] }];
      await run('vscode.setEditorLayout', { orientation: 0, groups: [{ size: 0.6, groups: stacked }, { size: 0.4 }] });
      // A new layout draws a webview over its own tab, until its group is next resized.
      for (const nudge of [
        'focusFirstEditorGroup',
        'increaseViewHeight',
        'decreaseViewHeight',
        'focusThirdEditorGroup',
      ])
        await run(`workbench.action.${nudge}`);
      this.emphasis = emphasis;
    }
    if (!isArranged) {
      await openAgentFile(agent, Two);
      await run('workbench.action.focusThirdEditorGroup');
      await openWalkthrough(context, step);
      await until(() => tabsIn(Three).some(isWalkthrough));
    }
    chat.show({ takeFocus: false });
  }
}
