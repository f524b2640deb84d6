import * as vscode from 'vscode';
import type { YamlSource } from '../agent-file/yaml-source';
import type { Path, Problem } from '../core/problems';
import type { AgentHandle } from './agent-handle';

export function rangeOf({ line, column, length }: Problem): vscode.Range {
  return new vscode.Range(line - 1, column - 1, line - 1, column - 1 + length);
}

/** Shows the agent file where it is already open, at a line or at the value with this path. */
export async function openAgentFile(
  agent: AgentHandle,
  column: vscode.ViewColumn,
  at?: number | Path | ((source: YamlSource) => Path),
): Promise<vscode.TextEditor> {
  const document = await vscode.workspace.openTextDocument(agent.uri);
  const viewColumn =
    vscode.window.visibleTextEditors.find((editor) => editor.document === document)?.viewColumn ?? column;
  let selection: vscode.Range | undefined;
  if (typeof at === 'number') selection = new vscode.Range(at - 1, 0, at - 1, 0);
  else if (at) {
    const source = (await import('./agent-source')).sourceOf(document);
    selection = rangeOf(source.locate({ path: typeof at === 'function' ? at(source) : at, message: '' }));
  }
  return vscode.window.showTextDocument(document, { viewColumn, selection, preview: false });
}

/** An action started from the file means the file as it is seen. */
export async function saveAgentFile({ file }: AgentHandle): Promise<void> {
  await vscode.workspace.textDocuments.find((document) => document.isDirty && document.uri.fsPath === file)?.save();
}
