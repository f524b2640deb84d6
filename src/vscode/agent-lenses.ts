import * as vscode from 'vscode';
import { toolPlaces } from '../agent-file/edits';
import { t } from '../core/l10n';
import { sharedSourceOf } from './agent-source';
import { isAgentDocument } from './agents';

const reminderMs = 1000;
const maxReminders = 10;

/** The actions above the file and above each tool. */
export function registerAgentLenses(selector: vscode.DocumentSelector): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const served = new WeakSet<vscode.TextDocument>();
  let timer: NodeJS.Timeout | undefined;
  // An editor that loses the focus as it opens, as it does to the chat, forgets to ask for its lenses.
  const remind = (left = maxReminders): void => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const documents = vscode.window.visibleTextEditors.map(({ document }) => document);
      if (left === 0 || !documents.some((document) => !served.has(document) && isAgentDocument(document))) return;
      changed.fire();
      remind(left - 1);
    }, reminderMs);
  };
  remind();
  return vscode.Disposable.from(
    { dispose: () => clearTimeout(timer) },
    vscode.window.onDidChangeVisibleTextEditors(() => remind()),
    vscode.languages.registerCodeLensProvider(selector, {
      onDidChangeCodeLenses: changed.event,
      provideCodeLenses(document) {
        served.add(document);
        return lensesOf(document);
      },
    }),
  );
}

async function lensesOf(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
  if (!isAgentDocument(document)) return [];
  const source = await sharedSourceOf(document);
  const lens = (offset: number, title: string, command: string, ...rest: unknown[]): vscode.CodeLens => {
    const position = document.positionAt(offset);
    return new vscode.CodeLens(new vscode.Range(position, position), {
      title,
      command,
      arguments: [document.uri, ...rest],
    });
  };
  return [
    lens(source.find(['spotter']).key?.range?.[0] ?? 0, t`Open chat`, 'spotter.openChat'),
    ...toolPlaces(source).flatMap(({ name, offset }) => [
      lens(offset, name ? t`Try` : t`Try…`, 'spotter.tryTool', name),
      lens(offset, t`Rerun last question`, 'spotter.rerunLastQuestion'),
    ]),
  ];
}
