import * as vscode from 'vscode';
import { t } from '../../core/l10n';
import { refocused } from '../prompts';

interface Question {
  title: string;
  placeholder: string;
  /** The user can type before they arrive. */
  suggestions: Suggestions | Promise<Suggestions>;
}

export interface Suggestions {
  items: vscode.QuickPickItem[];
  /** Takes the place of the placeholder, to say why there are none. */
  note?: string;
}

/** Resolves to the label of a suggestion or to what was typed, and to undefined when the user backs out. */
export async function pickOrType({ title, placeholder, suggestions }: Question): Promise<string | undefined> {
  await refocused();
  const pick = Object.assign(vscode.window.createQuickPick(), { title, placeholder, busy: true, ignoreFocusOut: true });
  let listed: vscode.QuickPickItem[] = [];
  let isOpen = true;
  const draw = (): void => {
    const label = pick.value.trim();
    const isNew = label !== '' && !listed.some((item) => item.label === label);
    pick.items = isNew ? [...listed, { label, description: t`as typed`, alwaysShow: true }] : listed;
  };
  void Promise.resolve(suggestions).then(({ items, note = placeholder }) => {
    if (!isOpen) return;
    listed = items;
    Object.assign(pick, { busy: false, placeholder: note });
    draw();
  });
  return new Promise((resolve) => {
    pick.onDidChangeValue(draw);
    pick.onDidAccept(() => {
      const answer = pick.selectedItems[0]?.label ?? pick.value.trim();
      if (!answer) return;
      resolve(answer);
      pick.dispose();
      isOpen = false;
    });
    pick.onDidHide(() => {
      resolve(undefined);
      pick.dispose();
      isOpen = false;
    });
    pick.show();
  });
}

/** One row for each name, in the order given. */
export function rowsOf(names: (string | undefined)[]): vscode.QuickPickItem[] {
  return [...new Set(names)].flatMap((label) => (label ? [{ label }] : []));
}
