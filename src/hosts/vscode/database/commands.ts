import * as vscode from 'vscode';
import type { Commands } from '../commands/register';
import { isMessageItem, type Target } from '../commands/targets';
import type { Services } from '../services';
import { DatabaseView } from './database-view';

export function registerDatabase({ actions, agents, context, focus }: Services): Commands {
  new DatabaseView(agents, focus, actions, context.subscriptions);
  return {
    async showDatabase(target: Target) {
      if (isMessageItem(target)) focus.move(target.agent, { branch: target.node.branch, key: target.node.key });
      await vscode.commands.executeCommand('spotter.database.focus');
    },
  };
}
