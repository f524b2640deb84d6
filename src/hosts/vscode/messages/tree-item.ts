import * as vscode from 'vscode';
import { stopLabels } from '../../../views/labels';
import { themeIcon } from '../ui/icons';
import type { MessageItem } from './rows';

/** A row's label can be coloured, or given a badge that no width cuts off, only through a decoration on an address. */
const scheme = 'spotter-row';
const dimmed = new vscode.ThemeColor('disabledForeground');
const amber = new vscode.ThemeColor('list.warningForeground');

const decorations: Record<string, vscode.FileDecoration> = {
  '/unseen': { color: dimmed },
  '/held': { color: amber },
  '/approval': { color: amber, badge: '!', tooltip: stopLabels.approval },
};

export const rowDecorations: vscode.FileDecorationProvider = {
  provideFileDecoration: (uri) => (uri.scheme === scheme ? decorations[uri.path] : undefined),
};

function isUnseen(item: MessageItem | undefined): boolean {
  return item !== undefined && (item.node.unseen === true || isUnseen(item.parent));
}

function decorationOf(item: MessageItem): string | undefined {
  const { held } = item.node;
  if (held) return held === 'approval' ? '/approval' : '/held';
  return isUnseen(item) ? '/unseen' : undefined;
}

function iconOf(item: MessageItem): vscode.ThemeIcon {
  const { icon, tone, unseen, held } = item.node;
  if (held) return new vscode.ThemeIcon(icon, amber);
  return isUnseen(item) ? new vscode.ThemeIcon(unseen ? 'eye-closed' : icon, dimmed) : themeIcon(icon, tone);
}

/** All that shows of a row, but for whether it is folded: once it has been drawn, that is the user's. */
export function treeItemOf(item: MessageItem): vscode.TreeItem {
  const { id, foldedFor = '', label, description, tooltip = label, spoken, tags } = item.node;
  const path = decorationOf(item);
  return {
    id: `${id} ${foldedFor}`,
    label,
    description,
    tooltip,
    iconPath: iconOf(item),
    resourceUri: path ? vscode.Uri.from({ scheme, path }) : undefined,
    contextValue: `,${tags.join(',')},`,
    accessibilityInformation: { label: spoken ?? [label, description].filter(Boolean).join(', ') },
  };
}
