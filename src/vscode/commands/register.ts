import * as vscode from 'vscode';
import { UserError } from '../../core/errors';
import { withoutLinks } from '../../core/plain-text';

export type Commands = Record<string, (...parameters: never[]) => unknown>;

/** A command that the user can put right is answered with a notification, and resolves to undefined. */
export function registerCommands(commands: Commands, ready: Promise<void>): vscode.Disposable[] {
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`spotter.${name}`, async (...parameters: unknown[]) => {
      try {
        await ready;
        return await command(...(parameters as never[]));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        void vscode.window.showErrorMessage(withoutLinks(error.message));
        return undefined;
      }
    }),
  );
}
