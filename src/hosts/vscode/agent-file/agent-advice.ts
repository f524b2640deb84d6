import * as vscode from 'vscode';
import { adviceOn } from '../../../agent-file/editing/advice';
import { ignoreAdviceEdit } from '../../../agent-file/editing/edits';
import { t } from '../../../base/l10n';
import type { Agent } from '../../../core/agent';
import { diagnosticOf, sourceOf } from './agent-document';

const { Information } = vscode.DiagnosticSeverity;

export function adviceDiagnostics(document: vscode.TextDocument, agent: Agent): vscode.Diagnostic[] {
  return adviceOn(sourceOf(document), agent).map((advice) =>
    Object.assign(diagnosticOf({ ...advice, severity: 'warning' }, Information), { code: advice.rule }),
  );
}

/** The quick fix that silences a piece of advice. */
export const adviceActions: vscode.CodeActionProvider = {
  provideCodeActions(document, _range, { diagnostics }) {
    const advice = diagnostics.filter(({ source, severity }) => source === 'Spotter' && severity === Information);
    return [...new Map(advice.map((each) => [String(each.code), each]))].flatMap(([rule, diagnostic]) => {
      const change = ignoreAdviceEdit(sourceOf(document), document.offsetAt(diagnostic.range.start), rule);
      if (!change) return [];
      const edit = new vscode.WorkspaceEdit();
      const range = new vscode.Range(document.positionAt(change.start), document.positionAt(change.end));
      edit.replace(document.uri, range, change.text);
      const action = new vscode.CodeAction(t`Ignore "${rule}" advice for this tool`, vscode.CodeActionKind.QuickFix);
      return [Object.assign(action, { edit, diagnostics: [diagnostic] })];
    });
  },
};
