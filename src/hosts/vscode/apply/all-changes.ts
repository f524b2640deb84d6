import * as vscode from 'vscode';
import { t } from '../../../base/l10n';
import type { Changes } from '../../../core/log/rows';
import { changeLines, wholeChangesView } from '../../../data/display/row-changes';
import { showText } from '../ui/show-text';

const scheme = 'spotter-changes';

/** Opens a read-only document with every changed row, and every value whole. */
export async function openAllChanges(changes: Changes | undefined, viewColumn: vscode.ViewColumn): Promise<void> {
  const view = wholeChangesView(changes);
  const text = [view.summary, ...changeLines(view).map((line) => line.text), ''].join('\n');
  const provider = vscode.workspace.registerTextDocumentContentProvider(scheme, {
    provideTextDocumentContent: () => text,
  });
  try {
    const uri = vscode.Uri.from({ scheme, path: `/${t`All changes`}.diff`, query: `${Date.now()}` });
    await showText(uri, { viewColumn, preview: true });
  } finally {
    provider.dispose();
  }
}
