import * as vscode from 'vscode';
import { t } from '../../../base/l10n';
import type { Agents } from '../agents/agents';
import { coalesce } from '../ui/coalesce';
import { showText } from '../ui/show-text';
import type { MessageItem, MessageRows } from './rows';

const scheme = 'spotter';

interface Address {
  file: string;
  node: string;
  part: 'json' | 'request';
}

/** Read-only JSON for any node of the Messages tree. An open document follows the conversation as it grows. */
export class JsonDocuments implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly agents: Agents,
    private readonly tree: MessageRows,
    subscriptions: vscode.Disposable[],
  ) {
    const refresh = coalesce(200, () => {
      for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === scheme) this.changed.fire(uri);
    });
    subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      agents.onDidChange(({ change }) => change?.kind !== 'delta' && refresh()),
    );
  }

  async open({ agent, node }: MessageItem, part: Address['part'], viewColumn: vscode.ViewColumn): Promise<void> {
    const isWhole = node.tags.includes('conversation') || node.tags.includes('branch');
    const name = part === 'request' ? t`request of ${node.label}` : isWhole ? 'agent.messages' : node.label;
    // A conversation's row stands for the branch that it showed, whichever it shows later.
    const id = node.tags.includes('conversation') ? `${node.id}/${node.branch}` : node.id;
    const query = JSON.stringify({ file: agent.file, node: id, part } satisfies Address);
    const uri = vscode.Uri.from({ scheme, path: `/${name.replace(/[\\/]/g, ' ')}.json`, query });
    await showText(uri, { viewColumn, preview: true });
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const { file, node, part }: Address = JSON.parse(uri.query);
    await this.agents.ready;
    const agent = this.agents.find(file);
    // A conversation with one branch has no row for it.
    const parent = agent && (await this.tree.itemWithId(agent, node.slice(0, node.lastIndexOf('/'))));
    const item =
      (agent && (await this.tree.itemWithId(agent, node))) ??
      (parent?.node.tags.includes('conversation') ? parent : undefined);
    const value = item ? item.node[part]?.() : t`This is no longer part of a conversation.`;
    return `${JSON.stringify(value ?? null, null, 2)}\n`;
  }
}
