import * as vscode from 'vscode';

/** The sidebar's own command would give the tree the keyboard, and fails if the tree is being redrawn just then. */
export function showSidebar(): Thenable<unknown> {
  return vscode.commands.executeCommand('spotter.messages.focus', { preserveFocus: true });
}
