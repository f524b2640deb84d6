import * as vscode from 'vscode';

/**
 * Opens a text beside a page, and gives it the keyboard. A page's report that it had the keyboard may still be on its
 * way, and VS Code then makes the page's group the active one, so F5 and Save would miss the text that is being edited.
 */
export async function showText(uri: vscode.Uri, options: vscode.TextDocumentShowOptions): Promise<vscode.TextEditor> {
  const editor = await vscode.window.showTextDocument(uri, options);
  // The editor reads its messages in order, so it has read that report once it has answered this.
  await vscode.commands.executeCommand('noop');
  const { activeTextEditor, tabGroups } = vscode.window;
  const isWrongGroupActive = activeTextEditor === editor && tabGroups.activeTabGroup.viewColumn !== editor.viewColumn;
  return isWrongGroupActive ? vscode.window.showTextDocument(uri, { ...options, selection: undefined }) : editor;
}
