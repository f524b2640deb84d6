import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { readTextFile } from '../../../base/files/text-file';
import { t } from '../../../base/l10n';

const sources = '**/*.{py,js,mjs,cjs,ts,mts,cts}';
const notTheUsers = '**/{node_modules,.*,venv,env,site-packages,dist,build}/**';
const maxFiles = 2000;
const maxFileBytes = 500_000;

/** A request says only a tool's name, so its code is found by that: a function of the name, else an entry with it. */
export async function findToolSource(folder: string, name: string): Promise<vscode.Location> {
  const uris = await vscode.workspace.findFiles(new vscode.RelativePattern(folder, sources), notTheUsers, maxFiles);
  const files: { uri: vscode.Uri; lines: string[] }[] = [];
  for (const uri of uris.sort((a, b) => a.path.length - b.path.length)) {
    const text = await readTextFile(uri.fsPath, 'file', maxFileBytes).catch(() => '');
    if (text.includes(name)) files.push({ uri, lines: text.split('\n') });
  }
  const word = name.replace(/\W/g, '\\$&');
  const patterns = [
    `\\b(def|function)\\s+${word}\\b`,
    `\\bname["']?\\s*[:=]\\s*["']${word}["']`,
    `^\\s*(export |const |let |async )*["']?${word}["']?\\s*([:=]|\\(.*\\{\\s*$)`,
  ];
  for (const pattern of patterns.map((each) => new RegExp(each))) {
    for (const { uri, lines } of files) {
      const line = lines.findIndex((each) => pattern.test(each));
      if (line >= 0) return new vscode.Location(uri, new vscode.Position(line, 0));
    }
  }
  throw new UserError(t`No Python, JavaScript or TypeScript file in the program's folder defines ${name}.`);
}
