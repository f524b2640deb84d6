import * as vscode from 'vscode';
import { Adapter } from '../../../features/debug/adapter';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { pickAgent, type Target } from '../commands/targets';
import type { Services } from '../services';
import { Configurations, configurationFor, debugType } from './configurations';
import { editorDebuggee } from './editor-debuggee';
import { QuietStops } from './quiet-stops';

export function registerDebugger(services: Services, chat: ChatPanel): Commands {
  const configurations = new Configurations(services, chat);
  services.context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider(debugType, configurations),
    vscode.debug.registerDebugAdapterDescriptorFactory(debugType, {
      async createDebugAdapterDescriptor(session) {
        await services.agents.ready;
        const debuggee = editorDebuggee(services.agents.open(session.configuration.agent), services, chat);
        return new vscode.DebugAdapterInlineImplementation(new QuietStops(new Adapter(debuggee), session));
      },
    }),
  );
  return {
    async debugAgent(target: Target) {
      const agent = await pickAgent(target, services);
      return (
        agent && vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(agent.uri), configurationFor(agent))
      );
    },
  };
}
