// All else is imported later, since modules build labels as they load.
import './hosts/vscode/language';
import * as vscode from 'vscode';
import type { Workbench } from './hosts/vscode/workbench';

let workbench: Workbench | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const begin = async (): Promise<void> => {
    workbench = (await import('./hosts/vscode/start')).start(context);
  };
  if (vscode.workspace.isTrusted) return begin();
  // Until the workspace is trusted, no file is read and no command exists.
  void vscode.commands.executeCommand('setContext', 'spotter.agents', 'untrusted');
  context.subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(begin));
}

export async function deactivate(): Promise<void> {
  await workbench?.agents.close();
}
