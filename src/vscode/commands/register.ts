import * as vscode from 'vscode';
import { UserError } from '../../core/errors';
import { withoutLinks } from '../../core/plain-text';
import { noteCommandStart } from '../prompts';

export type Commands = Record<string, (...parameters: never[]) => unknown>;

const prefix = 'spotter.';

/**
 * The manifest's commands exist at once, and wait for their code. A command that the user can put right is answered
 * with a notification, and resolves to undefined.
 */
export function registerCommands(context: vscode.ExtensionContext, commands: Promise<Commands>): void {
  const register = (name: string): void => {
    const run = async (...parameters: unknown[]): Promise<unknown> => {
      noteCommandStart();
      try {
        const command = (await commands)[name];
        if (!command) throw new Error(`The command ${name} has no code.`);
        return await command(...(parameters as never[]));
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
