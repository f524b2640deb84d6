import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import { isMessageItem } from './targets';

export type Commands = Record<string, (...parameters: never[]) => unknown>;

const prefix = 'spotter.';
const rowPrefix = 'row.';

/**
 * `spotter.row.NAME` is NAME on a row of the Messages tree, or on nothing: VS Code passes no row while it redraws one.
 * Any other command is about what the chat shows, though the tree's title bar passes the row that has the keyboard.
 */
function meantFor(name: string, [target, ...rest]: unknown[]): unknown[] {
  if (!name.startsWith(rowPrefix)) return isMessageItem(target) ? [] : [target, ...rest];
  if (isMessageItem(target)) return [target];
  throw new UserError(t`That row was just changing, so nothing was done. Choose it again.`);
}

/**
 * The manifest's commands exist at once, and wait for their code. A command that the user can put right is answered
 * with a notification, and resolves to undefined.
 */
export function registerCommands(context: vscode.ExtensionContext, commands: Promise<Commands>): void {
  const register = (name: string): void => {
    const run = async (...parameters: unknown[]): Promise<unknown> => {
      try {
        const command = (await commands)[name.replace(rowPrefix, '')];
        if (!command) throw new Error(`The command ${name} has no code.`);
        return await command(...(meantFor(name, parameters) as never[]));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        void vscode.window.showErrorMessage(withoutLinks(error.message));
        return undefined;
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(prefix + name, run));
  };
  const contributed: { command: string }[] = context.extension.packageJSON.contributes.commands;
  const names = contributed.map(({ command }) => command.slice(prefix.length));
  names.forEach(register);
  void commands.then((all) => {
    for (const name of Object.keys(all)) if (!names.includes(name)) register(name);
  });
}
