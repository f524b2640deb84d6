import * as vscode from 'vscode';
import { toolPlaces } from '../../../agent-file/editing/edits';
import { t } from '../../../base/l10n';
import { isAgentDocument } from '../agents/agents';
import { sourceOf } from './agent-document';

/** The actions above the file and above each tool. */
export function registerAgentLenses(selector: vscode.DocumentSelector): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  return vscode.Disposable.from(
    // VS Code asks for lenses after a delay, and not at all if the editor loses the keyboard meanwhile.
    vscode.window.onDidChangeActiveTextEditor(() => changed.fire()),
    vscode.languages.registerCodeLensProvider(selector, {
      onDidChangeCodeLenses: changed.event,
      provideCodeLenses: lensesOf,
    }),
  );
}

function lensesOf(document: vscode.TextDocument): vscode.CodeLens[] {
  if (!isAgentDocument(document)) return [];
  const source = sourceOf(document);
  const lens = (offset: number, title: string, command: string, ...rest: unknown[]): vscode.CodeLens => {
    const position = document.positionAt(offset);
    return new vscode.CodeLens(new vscode.Range(position, position), {
      title,
      command,
      arguments: [document.uri, ...rest],
    });
  };
  const program = source.document.has('program') ? source.find(['program']).key?.range?.[0] : undefined;
  return [
    lens(source.find(['spotter']).key?.range?.[0] ?? 0, t`Open chat`, 'spotter.openChat'),
    ...(program === undefined
      ? []
      : [
          lens(program, t`Run the program`, 'spotter.runProgram'),
          lens(program, t`Step through it`, 'spotter.debugProgram'),
        ]),
    ...toolPlaces(source).flatMap(({ name, offset }) => [
      lens(offset, name ? t`Try` : t`Try…`, 'spotter.tryTool', name),
      lens(offset, t`Rerun last question`, 'spotter.rerunLastQuestion'),
    ]),
  ];
}
