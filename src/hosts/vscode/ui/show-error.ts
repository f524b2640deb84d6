import * as vscode from 'vscode';
import { messageOf, UserError } from '../../../base/errors';
import { withoutLinks } from '../../../base/plain-text';

/** An error may quote a model or a row, whose links a notification would make live. */
export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(withoutLinks(messageOf(error)));
}

/** A task that is refused resolves to undefined, after its reason has been shown. */
export async function showingUserErrors<T>(task: () => Promise<T>): Promise<T | undefined> {
  try {
    return await task();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    showError(error);
    return undefined;
  }
}
