// First, since other modules build labels as they load.
import './vscode/language';
import * as vscode from 'vscode';
import { caseCommands } from './vscode/commands/cases';
import { compareCommands } from './vscode/commands/compare';
import { conversationCommands } from './vscode/commands/conversations';
import { debugCommands } from './vscode/commands/debug';
import { exampleCommands, showOnStartup } from './vscode/commands/example';
import { exportCommands } from './vscode/commands/export';
import { importCommands } from './vscode/commands/import';
import { playCommands } from './vscode/commands/play';
import { registerCommands } from './vscode/commands/register';
import { resampleCommands } from './vscode/commands/resample';
import { rerunCommands, steppingCommands } from './vscode/commands/stepping';
import { toolCommands } from './vscode/commands/tools';
import { ModelServices } from './vscode/models/model-services';
import { Workbench } from './vscode/workbench';

/** Each gives its commands, and registers whatever else it has with the workbench's context. */
const features = [
  conversationCommands,
  steppingCommands,
  rerunCommands,
  toolCommands,
  exampleCommands,
  compareCommands,
  caseCommands,
  resampleCommands,
  exportCommands,
  importCommands,
  playCommands,
  debugCommands,
];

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
  for (const commandsOf of features) {
    context.subscriptions.push(...registerCommands(commandsOf(workbench), workbench.agents.ready));
  }
  void showOnStartup(workbench);
}
