import * as vscode from 'vscode';
import { t } from '../../../base/l10n';
import { ask } from './prompts';

interface Question {
  title: string;
  placeholder: string;
  suggestions: Suggestion[];
}

type Suggestion = vscode.QuickPickItem & { value?: string };

/**
 * Resolves to a suggestion's value or label, or to what was typed, and to undefined when the user backs out. The rows
 * never change: a row that was redrawn for each key could still hold an earlier text when Enter is pressed.
 */
export function pickOrType({ title, placeholder, suggestions }: Question): Promise<string | undefined> {
  // With no label it matches no text, so it stays below the suggestions that do.
  const typed = {
    label: '',
    iconPath: new vscode.ThemeIcon('edit'),
    description: t`Use the text as typed`,
    alwaysShow: true,
  };
  const pick = Object.assign(vscode.window.createQuickPick<Suggestion>(), {
    title,
    placeholder,
    items: [...suggestions, typed],
  });
  return ask(pick, { ignoreFocusOut: true }, () => {
    const [row] = pick.selectedItems;
    return row?.value ?? (row?.label || pick.value.trim() || undefined);
  });
}

/** One row for each name, in the order given. */
export function rowsOf(names: (string | undefined)[]): Suggestion[] {
  return [...new Set(names)].flatMap((label) => (label ? [{ label }] : []));
}
