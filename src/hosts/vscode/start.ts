import * as vscode from 'vscode';
import { registerAgentLanguage } from './agent-file/agent-language';
import { offerLeftBehind } from './agents/left-behind';
import { caseCommands } from './cases/commands';
import { conversationCommands } from './commands/conversations';
import { exampleCommands, showOnStartup } from './commands/example';
import { playCommands } from './commands/play';
import { registerCommands } from './commands/register';
import { rerunCommands, steppingCommands } from './commands/stepping';
import { compareCommands } from './compare/commands';
import { debugCommands } from './debug/commands';
import { exportCommands } from './exchange/export';
import { importCommands } from './exchange/import';
import { ModelServices } from './models/model-services';
import { resampleCommands } from './resample/commands';
import { toolCommands } from './tools/commands';
import { Workbench } from './workbench';

/** Registers the views and the commands. */
export function start(context: vscode.ExtensionContext): Workbench {
  const models = ModelServices.start(context);
  const workbench = new Workbench(context, {
    ...models.host,
    kind: 'editor',
    root: context.extensionPath,
    instanceMetadata: () => vscode.workspace.getConfiguration('spotter').get('bedrock.instanceMetadata', false),
    python: () => vscode.workspace.getConfiguration('spotter').get<string>('python') || undefined,
  });
  context.subscriptions.push(
    models.onDidChange(() => {
      for (const agent of workbench.agents.all) agent.recheckModel();
    }),
  );
  const { agents } = workbench;
  context.subscriptions.push(registerAgentLanguage(agents), offerLeftBehind(agents, context.workspaceState));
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
  registerCommands(context, Object.assign({}, ...features.map((feature) => feature(workbench))), agents.ready);
  void showOnStartup(workbench);
  return workbench;
}
