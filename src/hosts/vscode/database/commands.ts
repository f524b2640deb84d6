import * as vscode from 'vscode';
import type { Commands } from '../commands/register';
import { agentOf, isMessageItem, type Target } from '../commands/targets';
import type { Services } from '../services';
import { showCopies, takeNewCopy } from './copies';
import { DatabaseView } from './database-view';

export function registerDatabase(services: Services): Commands {
  const { actions, agents, context, focus } = services;
  context.subscriptions.push(showCopies(agents));
  new DatabaseView(agents, focus, actions, context.subscriptions);
  return {
    takeNewCopy: (target: Target) => takeNewCopy(target ? agentOf(target, services) : actions.requireAgent()),
    async showDatabase(target: Target) {
      if (isMessageItem(target)) focus.move(target.agent, { branch: target.node.branch, key: target.node.key });
      await vscode.commands.executeCommand('spotter.database.focus');
    },
  };
}
