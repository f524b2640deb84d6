import * as vscode from 'vscode';
import { Adapter } from '../../../features/debug/adapter';
import type { Commands } from '../commands/register';
import { pickAgent, type Target } from '../commands/targets';
import type { Workbench } from '../workbench';
import { Configurations, configurationFor, debugType } from './configurations';
import { editorDebuggee } from './editor-debuggee';
import { QuietStops } from './quiet-stops';

export function debugCommands(workbench: Workbench): Commands {
  const configurations = new Configurations(workbench);
  workbench.context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider(debugType, configurations),
    vscode.debug.registerDebugAdapterDescriptorFactory(debugType, {
      async createDebugAdapterDescriptor(session) {
        await workbench.agents.ready;
        const debuggee = editorDebuggee(workbench.agents.open(session.configuration.agent), workbench);
        return new vscode.DebugAdapterInlineImplementation(new QuietStops(new Adapter(debuggee), session));
      },
    }),
  );
  return {
    async debugAgent(target: Target) {
      const agent = await pickAgent(target, workbench);
      return (
        agent && vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(agent.uri), configurationFor(agent))
      );
    },
  };
}
