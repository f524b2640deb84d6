import * as vscode from 'vscode';
import { Configurations, configurationFor, debugType } from '../debug/configurations';
import { editorDebuggee } from '../debug/editor-debuggee';
import { QuietStops } from '../debug/quiet-stops';
import type { Workbench } from '../workbench';
import type { Commands } from './register';
import { pickAgent, type Target } from './targets';

export function debugCommands(workbench: Workbench): Commands {
  const configurations = new Configurations(workbench);
  workbench.context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider(debugType, configurations),
    vscode.debug.registerDebugAdapterDescriptorFactory(debugType, {
      async createDebugAdapterDescriptor(session) {
        const [{ Adapter }] = await Promise.all([import('../../debug/adapter'), workbench.agents.ready]);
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
