import * as vscode from 'vscode';
import { t } from '../../../base/l10n';

/** The quick fix for a database that lacks its password or its URL. */
export const loginActions: vscode.CodeActionProvider = {
  provideCodeActions({ uri }, _range, context) {
    const diagnostics = context.diagnostics.filter(({ source, code }) => source === 'Spotter' && code === 'login');
    if (diagnostics.length === 0) return [];
    const title = t`Set Database Password…`;
    const command = { title, command: 'spotter.setDatabasePassword', arguments: [uri] };
    return [Object.assign(new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix), { command, diagnostics })];
  },
};
