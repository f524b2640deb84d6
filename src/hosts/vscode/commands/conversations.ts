import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { summarize } from '../../../base/text';
import { conversationOf } from '../../../core/log/event-tree';
import { parseModelChoice } from '../../../core/model-names';
import { reportOf } from '../../../views/report';
import type { Started } from '../actions';
import { openAgentFile } from '../agent-file/agent-document';
import { saveBranchAs } from '../apply/apply-panel';
import { chooseModel } from '../models/model-picker';
import { showInputBox } from '../ui/prompts';
import type { Workbench } from '../workbench';
import type { Commands } from './register';
import { agentOf, isMessageItem, nodeOf, pickAgent, type Target } from './targets';

/** A command that runs the loop resolves, once the loop rests, to what `spotter show --json` prints. */
export async function reported(started: Promise<Started | undefined>, { actions }: Workbench): Promise<unknown> {
  const { controller } = actions.agent();
  const branch = await (await started)?.finished.catch(() => undefined);
  if (!branch) return undefined;
  return reportOf((await controller.open(branch)).tree, branch);
}

export function conversationCommands(workbench: Workbench): Commands {
  const { actions, chat, focus, json, messages } = workbench;
  const conversationFor = async (
    target: Target,
  ): Promise<{ id: string; title: string; agent: ReturnType<typeof agentOf> }> => {
    const { agent, node } = isMessageItem(target) ? target : await messages.itemAt(undefined);
    const [, id] = node.id.split('/');
    if (!id) throw new UserError(t`That row is an agent. Choose one of its conversations.`);
    const log = await agent.controller.open(id).catch(() => undefined);
    return { agent, id, title: log?.tree.title ?? id };
  };
  return {
    async openChat(target: Target, branch?: unknown) {
      const agent = await pickAgent(target, workbench);
      if (!agent) return;
      if (typeof branch === 'string') focus.move(agent, { branch });
      else focus.turnTo(agent);
      chat.show({ takeFocus: true });
    },
    newConversation(target: Target) {
      focus.move(target ? agentOf(target, workbench) : actions.agent(), {});
      chat.show({ takeFocus: true });
    },
    async ask(question?: string) {
      const text = question ?? (await showInputBox({ title: t`Ask ${actions.agent().name}` }));
      if (!text) return undefined;
      chat.show({ takeFocus: false });
      return reported(actions.ask(text), workbench);
    },
    retry: () => reported(actions.retry(), workbench),
    chooseModel: (model?: unknown) =>
      chooseModel(actions.agent(), typeof model === 'string' ? parseModelChoice(model) : undefined),
    openAgentFile: (target: Target) => openAgentFile(agentOf(target, workbench), chat.otherColumn),
    openJson: async (target: Target) =>
      json.open(isMessageItem(target) ? target : await messages.itemAt(focus.key), 'json', chat.otherColumn),
    async openMessages(target: Target) {
      if (isMessageItem(target)) await nodeOf(target, workbench);
      await json.open(await messages.itemAt(undefined), 'json', chat.otherColumn);
    },
    async showDatabase(target: Target) {
      if (isMessageItem(target)) focus.move(target.agent, { branch: target.node.branch, key: target.node.key });
      await vscode.commands.executeCommand('spotter.database.focus');
    },
    async apply(target: Target) {
      if (isMessageItem(target)) await nodeOf(target, workbench);
      await actions.shown();
      workbench.applyPanel.show(chat.otherColumn);
    },
    async saveBranchAs(target: Target) {
      if (isMessageItem(target)) await nodeOf(target, workbench);
      const { agent, branch } = await actions.shown();
      await saveBranchAs(agent, branch);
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
