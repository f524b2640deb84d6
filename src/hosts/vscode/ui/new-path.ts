import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import * as vscode from 'vscode';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import { ask } from './prompts';

interface Wanted {
  title: string;
  folder: string;
  stem: string;
  ending?: string;
}

/**
 * Asks where a new file or folder should go. Spotter never replaces one, and the editor's save dialog always offers
 * to, so this refuses a name that is taken as it is typed.
 */
export async function askNewPath({ title, folder, stem, ending = '' }: Wanted): Promise<string | undefined> {
  let name = stem + ending;
  for (let number = 2; existsSync(join(folder, name)); number++) name = `${stem}-${number}${ending}`;
  return askIn(title, folder, name);
}

async function askIn(title: string, folder: string, name: string): Promise<string | undefined> {
  const box = vscode.window.createInputBox();
  const path = (): string => resolve(folder, box.value.trim().replace(/^~(?=[\\/])/, homedir()));
  const check = (): boolean => {
    const problem = box.value.trim() ? problemWith(path()) : t`Type a name.`;
    box.validationMessage = problem && withoutLinks(problem);
    return problem === undefined;
  };
  box.title = title;
  box.value = name;
  box.prompt = withoutLinks(t`A name in ${folder}, or a whole path`);
  box.buttons = [{ iconPath: new vscode.ThemeIcon('folder-opened'), tooltip: t`Choose Another Folder` }];
  check();
  box.onDidChangeValue(check);
  let isBrowsing = false;
  box.onDidTriggerButton(() => {
    isBrowsing = true;
    box.hide();
  });
  const answer = await ask(box, { ignoreFocusOut: true }, () => (check() ? path() : undefined));
  if (!isBrowsing) return answer;
  const typed = basename(box.value);
  const defaultUri = vscode.Uri.file(folder);
  const picked = await vscode.window.showOpenDialog({
    title,
    defaultUri,
    canSelectFolders: true,
    canSelectFiles: false,
  });
  return askIn(title, picked?.[0]?.fsPath ?? folder, typed);
}

function problemWith(path: string): string | undefined {
  if (existsSync(path)) return t`${basename(path)} already exists, and Spotter never replaces it. Choose another name.`;
  return existsSync(dirname(path)) ? undefined : t`There is no folder ${dirname(path)}. Choose one that exists.`;
}
