import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { summarize } from '../../../base/text';
import { conversationOf } from '../../../core/log/event-tree';
import { hasRequest } from '../../../core/log/sent-request';
import type { AgentHandle } from '../agents/agent-handle';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { focusRow, isMessageItem, type Target } from '../commands/targets';
import type { Services } from '../services';
import { showInputBox } from '../ui/prompts';
import type { JsonDocuments } from './json-documents';
import type { MessageItem, MessageRows } from './rows';
import { MessagesTree } from './tree';

export function registerMessages(
  { actions, agents, context, focus }: Services,
  { chat, rows, json }: { chat: ChatPanel; rows: MessageRows; json: JsonDocuments },
): Commands {
  new MessagesTree(rows, agents, focus, () => chat.showIfClosed(), context.subscriptions);

  const conversationFor = async (target: Target): Promise<{ id: string; title: string; agent: AgentHandle }> => {
    const { agent, node } = isMessageItem(target) ? target : await rows.itemAt(undefined);
    const [, id] = node.id.split('/');
    if (!id) throw new UserError(t`That row is an agent. Choose one of its conversations.`);
    const log = await agent.controller.open(id).catch(() => undefined);
    return { agent, id, title: log?.tree.title ?? id };
  };
  /** The model call of the selected step, else the branch's last. */
  const selectedCall = async (): Promise<MessageItem> => {
    const { turns } = await actions.requireBranch();
    const items = turns.flatMap((turn) =>
      turn.items
        .filter(({ event }) => hasRequest(event))
        .map((item) => [item.key, turn.key, ...(item.kind === 'reply' ? item.calls.map(({ key }) => key) : [])]),
    );
    const [key] = items.find((keys) => keys.includes(focus.key ?? '')) ?? items.at(-1) ?? [];
    if (!key) throw new UserError(t`This branch has made no model call yet, so it has no request.`);
    return rows.itemAt(key);
  };
  const openRequest = async (target: Target): Promise<void> =>
    json.open(isMessageItem(target) ? target : await selectedCall(), 'request', chat.otherColumn);

  return {
    openRequest,
    // The palette's entry for the same command, with a title of its own.
    openSelectedRequest: openRequest,
    openJson: async (target: Target) =>
      json.open(isMessageItem(target) ? target : await rows.itemAt(focus.key), 'json', chat.otherColumn),
    async openMessages(target: Target) {
      focusRow(target, focus);
      await json.open(await rows.itemAt(undefined), 'json', chat.otherColumn);
    },
    async renameConversation(target: Target) {
      const { agent, id, title } = await conversationFor(target);
      const validateInput = (text: string): string | undefined => (text.trim() ? undefined : t`Give it a name.`);
      const name = await showInputBox({
        title: t`Rename conversation`,
        value: summarize(title, 200),
        validateInput,
      });
      if (name) await agent.controller.rename(id, name.trim());
    },
    async deleteConversation(target: Target) {
      const { agent, id, title } = await conversationFor(target);
      const detail = t`Its branches and their row changes go with it. This cannot be undone.`;
      if (
        !(await vscode.window.showWarningMessage(
          t`Delete “${summarize(title, 60)}”?`,
          { modal: true, detail },
          t`Delete`,
        ))
      )
        return;
      await agent.controller.delete(id);
      chat.drafts.forget(agent.file, id);
      if (focus.agent === agent && conversationOf(focus.branch ?? '') === id) focus.move(agent, {});
    },
  };
}
