import * as vscode from 'vscode';
import { t } from '../../../base/l10n';
import type { Cell } from '../../../core/log/rows';
import { valueText } from '../../../data/display/values';
import { base64Of, type CellVersions } from '../../../views/data/table-rows';
import { showText } from '../ui/show-text';

const scheme = 'spotter-value';

/** A value with nothing left out. Bytes are in hexadecimal, which `valueText` writes too slowly for megabytes of them. */
export function wholeText(cell: Cell): string {
  const bytes = base64Of(cell);
  return bytes === undefined ? valueText(cell) : `x'${Buffer.from(bytes, 'base64').toString('hex')}'`;
}

/** Opens a value in a read-only editor, or its two versions in a diff. */
export async function openValue(name: string, { before, now }: CellVersions): Promise<void> {
  const provider = vscode.workspace.registerTextDocumentContentProvider(scheme, {
    provideTextDocumentContent: ({ fragment }) => wholeText((fragment === 'before' && before ? before : now).cell),
  });
  try {
    const uri = vscode.Uri.from({ scheme, path: `/${name.replace(/[\\/]/g, ' ')}`, query: `${Date.now()}` });
    if (!before) return void (await showText(uri, { preview: true }));
    const title = t`${name} (before ↔ after)`;
    await vscode.commands.executeCommand('vscode.diff', uri.with({ fragment: 'before' }), uri, title);
  } finally {
    provider.dispose();
  }
}
