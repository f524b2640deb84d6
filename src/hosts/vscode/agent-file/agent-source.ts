import type * as vscode from 'vscode';
import { YamlSource } from '../../../agent-file/yaml/yaml-source';

export function sourceOf(document: vscode.TextDocument): YamlSource {
  return new YamlSource(document.uri.fsPath, document.getText());
}

/** For what the editor asks after every keystroke. The document may have changed again by the time it resolves. */
export function sharedSourceOf(document: vscode.TextDocument): YamlSource {
  return YamlSource.of(document.uri.fsPath, document.getText());
}
