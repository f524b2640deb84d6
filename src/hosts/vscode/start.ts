import * as vscode from 'vscode';
import { Actions } from './actions';
import { Agents } from './agents/agents';
import { registerMcpServers } from './agents/mcp-servers';
import { followOtherWriters } from './agents/other-writers';
import { askAboutRenamedAgents } from './agents/renamed-agents';
import { registerCommands } from './commands/register';
import { publishContextKeys } from './context-keys';
import { Focus } from './focus';
import { ModelServices } from './models/model-services';
import { PasswordStore } from './passwords/password-store';
import { registerScreens } from './screens';

/** Makes the services, then the screens and their commands. Returns the agents, to be closed at deactivation. */
export function start(context: vscode.ExtensionContext): Agents {
  const models = ModelServices.start(context);
  const agents = new Agents(
    {
      ...models.host,
      kind: 'editor',
      databaseSecrets: new PasswordStore(context),
      root: context.extensionPath,
      instanceMetadata: () => vscode.workspace.getConfiguration('spotter').get('bedrock.instanceMetadata', false),
      python: () => vscode.workspace.getConfiguration('spotter').get<string>('python') || undefined,
    },
    context.workspaceState,
    context.subscriptions,
  );
  const focus = new Focus(agents, context.workspaceState);
  registerCommands(context, registerScreens({ context, agents, focus, actions: new Actions(focus) }), agents.ready);
  context.subscriptions.push(
    models.onDidChange(() => agents.recheckModels()),
    publishContextKeys(agents, focus),
    followOtherWriters(agents, focus),
    askAboutRenamedAgents(agents, context.workspaceState),
    registerMcpServers(agents),
  );
  return agents;
}
