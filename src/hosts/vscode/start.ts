import * as vscode from 'vscode';
import { registerCommands } from './commands/register';
import { debugCommands } from './debug/commands';
import { startFeatures } from './features';
import { ModelServices } from './models/model-services';
import { Workbench } from './workbench';

/** Registers the views and the commands. Their code follows. */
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
  // F5 asks for its configuration as soon as activation has ended.
  const debugging = debugCommands(workbench);
  registerCommands(
    context,
    startFeatures(workbench).then((commands) => ({ ...commands, ...debugging })),
  );
  return workbench;
}
