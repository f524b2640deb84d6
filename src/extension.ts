// First, since other modules build their labels as they load.
import './hosts/vscode/language';
import * as vscode from 'vscode';
import { start } from './hosts/vscode/start';
import type { Workbench } from './hosts/vscode/workbench';

let workbench: Workbench | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const begin = (): void => {
    workbench = start(context);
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
  await workbench?.agents.close();
}
