import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { coalesce } from '../ui/coalesce';
import type { AgentHandle } from './agent-handle';
import type { Agents } from './agents';

/** Offers `spotter mcp` to VS Code's own chat, one server for each agent. VS Code starts it when it is needed. */
export function registerMcpServers(agents: Agents): vscode.Disposable {
  // Some editors built on VS Code lack this.
  if (!vscode.lm?.registerMcpServerDefinitionProvider) return vscode.Disposable.from();
  const changed = new vscode.EventEmitter<void>();
  const definitions = async (): Promise<vscode.McpStdioServerDefinition[]> => {
    const { all } = agents;
    // A program's tools cannot be served, since only the program can run them.
    const arePrograms = await Promise.all(all.map((agent) => agent.hasProgram()));
    return all.filter((_, at) => !arePrograms[at]).map((agent) => definitionOf(agent, agents));
  };
  const announceIfChanged = coalesce(50, async () => {
    const now = JSON.stringify(await definitions());
    if (now === offered) return;
    offered = now;
    changed.fire();
  });
  let offered = '';
  return vscode.Disposable.from(
    changed,
    agents.onDidChange(({ change }) => change || announceIfChanged()),
    vscode.lm.registerMcpServerDefinitionProvider('spotter.agents', {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions: () => agents.ready.then(definitions),
    }),
  );
}

function definitionOf(agent: AgentHandle, { all, host }: Agents): vscode.McpStdioServerDefinition {
  // VS Code tells servers apart by their labels.
  const sharesName = all.some((other) => other !== agent && other.name === agent.name);
  const python = process.env.SPOTTER_PYTHON || host.python?.();
  const definition = new vscode.McpStdioServerDefinition(
    `Spotter: ${sharesName ? vscode.workspace.asRelativePath(agent.uri) : agent.name}`,
    // The editor's own Node, so that none has to be installed.
    process.execPath,
    [join(host.root, 'dist', 'cli.js'), 'mcp', agent.file],
    { ELECTRON_RUN_AS_NODE: '1', ...(python && { SPOTTER_PYTHON: python }) },
  );
  return Object.assign(definition, { cwd: vscode.Uri.file(dirname(agent.file)) });
}
