import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { showingUserErrors } from '../ui/show-error';
import { isMessageItem } from './targets';

export type Commands = Record<string, (...parameters: never[]) => unknown>;

const prefix = 'spotter.';
const rowPrefix = 'row.';

/**
 * `spotter.row.NAME` is NAME on a row of the Messages tree, or on nothing: VS Code passes no row while it redraws one.
 * Any other command is about what the chat shows, though the tree's title bar passes the row that has the keyboard.
 */
function parametersFor(name: string, [target, ...rest]: unknown[]): unknown[] {
  if (!name.startsWith(rowPrefix)) return isMessageItem(target) ? [] : [target, ...rest];
  if (isMessageItem(target)) return [target];
  throw new UserError(t`That row was just changing, so nothing was done. Choose it again.`);
}

/** Each command waits for `ready`. A `UserError` is shown as a notification, and the command resolves to undefined. */
export function registerCommands(context: vscode.ExtensionContext, commands: Commands, ready: Promise<void>): void {
  const contributed: { command: string }[] = context.extension.packageJSON.contributes.commands;
  const names = new Set([...contributed.map(({ command }) => command.slice(prefix.length)), ...Object.keys(commands)]);
  for (const name of names) {
    const command = commands[name.replace(rowPrefix, '')];
    if (!command) throw new Error(`The command ${name} has no code.`);
    const run = (...parameters: unknown[]): Promise<unknown> =>
      showingUserErrors(async () => {
        await ready;
        return command(...(parametersFor(name, parameters) as never[]));
      });
    context.subscriptions.push(vscode.commands.registerCommand(prefix + name, run));
  }
}
