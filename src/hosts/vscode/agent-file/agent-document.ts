import { basename } from 'node:path';
import * as vscode from 'vscode';
import { YamlSource } from '../../../agent-file/yaml/yaml-source';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Path, Problem } from '../../../base/problems';
import type { AgentHandle } from '../agents/agent-handle';
import { showText } from '../ui/show-text';

export function sourceOf(document: vscode.TextDocument): YamlSource {
  return YamlSource.of(document.uri.fsPath, document.getText());
}

export function rangeOf({ line, column, length }: Problem): vscode.Range {
  return new vscode.Range(line - 1, column - 1, line - 1, column - 1 + length);
}

export function diagnosticOf(problem: Problem, severity?: vscode.DiagnosticSeverity): vscode.Diagnostic {
  return Object.assign(new vscode.Diagnostic(rangeOf(problem), problem.message, severity), {
    source: 'Spotter',
    code: problem.code,
  });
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
    const source = sourceOf(document);
    selection = rangeOf(source.locate({ path: typeof at === 'function' ? at(source) : at, message: '' }));
  }
  return showText(agent.uri, { viewColumn, selection, preview: false });
}

/**
 * What runs is what is on disk, so an action on these files first saves them, or does not begin. The editor is asked
 * even when a file seems clean: the news that it is dirty can come after the edit.
 */
export async function saveEdits(files: string[]): Promise<void> {
  const wanted = new Set(files.map((file) => vscode.Uri.file(file).toString()));
  for (const document of vscode.workspace.textDocuments) {
    if (!wanted.has(document.uri.toString()) || (await document.save()) || !document.isDirty) continue;
    const name = basename(document.fileName);
    throw new UserError(t`${name} could not be saved, so nothing was run. Save it or revert it, then try again.`);
  }
}

export async function saveAgentFile(agent: AgentHandle): Promise<void> {
  await saveEdits([agent.file]);
  await agent.dropOverruledChoice();
}
