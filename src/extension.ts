// First, since other modules build their labels as they load.
import './hosts/vscode/language';
import * as vscode from 'vscode';
import type { Agents } from './hosts/vscode/agents/agents';
import { start } from './hosts/vscode/start';

let agents: Agents | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const begin = (): void => {
    agents = start(context);
  };
  if (vscode.workspace.isTrusted) {
    begin();
    return;
  }
  // Until the workspace is trusted, no file is read and no command exists.
  void vscode.commands.executeCommand('setContext', 'spotter.agents', 'untrusted');
  context.subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(begin));
}

export async function deactivate(): Promise<void> {
  await agents?.close();
}
