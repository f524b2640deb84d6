import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import { agentFileFor, createAgentFor, createExample } from '../../new-agents';
import { openAgentFile } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';
import type { ChatPanel } from '../chat/chat-panel';
import { PasswordStore } from '../passwords/password-store';
import { askForServerAgent } from '../passwords/server-agent';
import type { Services } from '../services';
import { showQuickPick } from '../ui/prompts';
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

async function askFolder(title: string): Promise<vscode.Uri | undefined> {
  const options = {
    canSelectFiles: false,
    canSelectFolders: true,
    title,
    openLabel: t`Create Here`,
  };
  return (await vscode.window.showOpenDialog(options))?.[0];
}

export function registerNewAgents(services: Services, chat: ChatPanel): Commands {
  const { agents, context } = services;
  void showOnStartup(services, chat);
  const openFolder = (): vscode.Uri | undefined => vscode.workspace.workspaceFolders?.[0]?.uri;
  const show = async (agentFile: string): Promise<void> => {
    if (openFolder()) return showAgent(services, chat, agents.open(agentFile));
    await context.globalState.update(pendingKey, agentFile);
    await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(dirname(agentFile)));
  };
  const create = async (name: string, subfolder: string): Promise<void> => {
    const parent = (openFolder() ?? (await askFolder(t`Folder for the example`)))?.fsPath;
    if (!parent) return;
    const isEmpty = (await readdir(parent)).every((entry) => entry.startsWith('.'));
    const { agentFile } = await createExample(name, isEmpty ? parent : join(parent, subfolder), agents.host);
    await show(agentFile);
  };
  const createForServer = async (): Promise<string | undefined> => {
    const folder = (openFolder() ?? (await askFolder(t`Folder for the agent file`)))?.fsPath;
    const made = folder && (await askForServerAgent(folder, agents.host, new PasswordStore(context)));
    if (!made) return undefined;
    await show(made.agentFile);
    if (made.toSet) void vscode.window.showWarningMessage(withoutLinks(made.toSet));
    return made.agentFile;
  };
  return {
    createExample: () => create('gym', 'gimnasio'),
    createContractsExample: () => create('contracts', 'contratos'),
    createShopExample: () => create('shop', 'shop'),
    async createAgentFromDatabase(target: unknown) {
      if (!(target instanceof vscode.Uri)) {
        const kinds = [
          { label: t`SQLite file`, isServer: false },
          { label: t`PostgreSQL URL`, isServer: true },
        ];
        const kind = await showQuickPick(kinds, { title: t`Create Agent from a Database` });
        if (!kind) return undefined;
        if (kind.isServer) return createForServer();
      }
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
