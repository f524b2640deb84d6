import * as vscode from 'vscode';
import { conversationCommands } from './vscode/commands/conversations';
import { exampleCommands, showOnStartup } from './vscode/commands/example';
import { registerCommands } from './vscode/commands/register';
import { rerunCommands, steppingCommands } from './vscode/commands/stepping';
import { toolCommands } from './vscode/commands/tools';
import { ModelServices } from './vscode/models/model-services';
import { Workbench } from './vscode/workbench';

let workbench: Workbench | undefined;

export function activate(context: vscode.ExtensionContext): void {
  if (vscode.workspace.isTrusted) {
    start(context);
    return;
  }
  // Until the workspace is trusted, no file is read and no command exists.
  void vscode.commands.executeCommand('setContext', 'spotter.agents', 'untrusted');
  context.subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(() => start(context)));
}

export async function deactivate(): Promise<void> {
  await workbench?.agents.close();
}

function start(context: vscode.ExtensionContext): void {
  const models = ModelServices.start(context);
  workbench = new Workbench(context, {
    ...models.host,
    kind: 'editor',
    root: context.extensionPath,
    instanceMetadata: () => vscode.workspace.getConfiguration('spotter').get('bedrock.instanceMetadata', false),
    python: () => vscode.workspace.getConfiguration('spotter').get<string>('python') || undefined,
  });
  context.subscriptions.push(
    models.onDidChange(() => {
      for (const agent of workbench?.agents.all ?? []) agent.recheckModel();
    }),
  );
  for (const commandsOf of [conversationCommands, steppingCommands, rerunCommands, toolCommands, exampleCommands]) {
    context.subscriptions.push(...registerCommands(commandsOf(workbench), workbench.agents.ready));
  }
  void showOnStartup(workbench);
}
