import * as vscode from 'vscode';
import type { AgentHandle } from '../agents/agent-handle';

const { One, Two } = vscode.ViewColumn;
const ordinals = ['First', 'Second', 'Third', 'Fourth', 'Fifth', 'Sixth', 'Seventh', 'Eighth'];

/** Where a page opens. One that is open already stays where it is, unless that is the column to `avoid`. */
export interface Placement {
  column: vscode.ViewColumn;
  avoid?: vscode.ViewColumn;
}

/** For a page that is read while the agent file is edited. It takes the chat's group before it makes a third. */
export function besideAgentFile({ file }: AgentHandle, besideChat: vscode.ViewColumn): Placement {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const avoid = [activeTextEditor, ...visibleTextEditors].find(
    (editor) => editor?.document.uri.fsPath === file,
  )?.viewColumn;
  return { column: avoid === undefined ? besideChat : avoid === One ? Two : One, avoid };
}

export function tabsOf(viewType: string): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof vscode.TabInputWebview && input.viewType.endsWith(viewType));
}

/** Two conversations can begin with the same question, and two agents can have the same tool. */
export function freeTitle(viewType: string, title: string): string {
  const taken = tabsOf(viewType).map(({ label }) => label);
  let free = title;
  for (let number = 2; taken.includes(free); number++) free = `${title} (${number})`;
  return free;
}

/** Whether `freeTitle` could have made this label of that title. */
export function hasTitle(label: string, title: string): boolean {
  return label === title || label.replace(/ \(\d+\)$/, '') === title;
}

/** The API can close a tab, and has no way to show one. */
export async function bringToFront(tab: vscode.Tab): Promise<void> {
  const { viewColumn, tabs } = tab.group;
  await vscode.commands.executeCommand(`workbench.action.focus${ordinals[viewColumn - 1] ?? 'Last'}EditorGroup`);
  await vscode.commands.executeCommand('workbench.action.openEditorAtIndex', tabs.indexOf(tab));
}
