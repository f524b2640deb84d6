import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { t } from '../../../base/l10n';
import { agentFileFor, createAgentFor, createExample } from '../../new-agents';
import { openAgentFile } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';
import type { ChatPanel } from '../chat/chat-panel';
import type { Services } from '../services';
import { showSidebar } from '../ui/sidebar';
import type { Commands } from './register';

/** Opening a folder restarts the extension, so the example to show is left for its next start. */
const pendingKey = 'exampleToShow';

async function showAgent({ focus }: Services, chat: ChatPanel, agent: AgentHandle): Promise<void> {
  focus.switchTo(agent);
  await showSidebar();
  await openAgentFile(agent, chat.otherColumn);
  chat.show({ takeFocus: true });
}

async function showOnStartup(services: Services, chat: ChatPanel): Promise<void> {
  const { agents, context, focus } = services;
  await agents.ready;
  const pending = agents.find(context.globalState.get<string>(pendingKey));
  if (pending) await context.globalState.update(pendingKey, undefined);
  const agent =
    pending ?? (vscode.workspace.getConfiguration('spotter').get('openOnStartup') ? focus.agent : undefined);
  if (agent) await showAgent(services, chat, agent);
}

async function askFolder(): Promise<vscode.Uri | undefined> {
  const options = {
    canSelectFiles: false,
    canSelectFolders: true,
    title: t`Folder for the example`,
    openLabel: t`Create Here`,
  };
  return (await vscode.window.showOpenDialog(options))?.[0];
}

export function registerNewAgents(services: Services, chat: ChatPanel): Commands {
  const { agents, context } = services;
  void showOnStartup(services, chat);
  const create = async (name: string, subfolder: string): Promise<void> => {
    const open = vscode.workspace.workspaceFolders?.[0]?.uri;
    const parent = (open ?? (await askFolder()))?.fsPath;
    if (!parent) return;
    const isEmpty = (await readdir(parent)).every((entry) => entry.startsWith('.'));
    const { agentFile } = await createExample(name, isEmpty ? parent : join(parent, subfolder), agents.host);
    if (open) return showAgent(services, chat, agents.open(agentFile));
    await context.globalState.update(pendingKey, agentFile);
    await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(dirname(agentFile)));
  };
  return {
    createExample: () => create('gym', 'gimnasio'),
    createContractsExample: () => create('contracts', 'contratos'),
    async createAgentFromDatabase(target: unknown) {
      const database =
        target instanceof vscode.Uri
          ? target
          : (await vscode.window.showOpenDialog({ title: t`SQLite database` }))?.[0];
      if (!database) return undefined;
      // A database outside the workspace gets its agent file inside it, where Spotter looks for them.
      const elsewhere = vscode.workspace.getWorkspaceFolder(database)
        ? undefined
        : vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
      const folder = elsewhere ?? dirname(database.fsPath);
      const agentFile = agentFileFor(database.fsPath, folder);
      const progress = { location: vscode.ProgressLocation.Notification, title: t`Reading the database` };
      await vscode.window.withProgress(progress, () =>
        createAgentFor(database.fsPath, folder, agents.host).catch((error: unknown) => {
          // It has an agent already, perhaps from the first half of a double click, and that one is opened.
          if (!existsSync(agentFile)) throw error;
        }),
      );
      await showAgent(services, chat, agents.open(agentFile));
      return agentFile;
    },
  };
}
