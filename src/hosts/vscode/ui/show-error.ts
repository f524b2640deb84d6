import * as vscode from 'vscode';
import { messageOf } from '../../../base/errors';
import { withoutLinks } from '../../../base/plain-text';

/** An error may quote a model or a row, whose links a notification would make live. */
export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(withoutLinks(messageOf(error)));
}
