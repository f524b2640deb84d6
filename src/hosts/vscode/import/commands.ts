import * as vscode from 'vscode';
import { counted, t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import { BadFile, type Problem } from '../../../base/problems';
import { type HistorySource, textOfSource } from '../../../features/import/history-source';
import { importHistory } from '../../../features/import/import-history';
import type { History } from '../../../features/import/read-history';
import { readHistoryInWorker } from '../../../features/import/read-in-worker';
import { type Report, reportWithPauses } from '../../../views/report';
import { diagnosticOf } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';
import { isAgentDocument } from '../agents/agents';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { pickAgent } from '../commands/targets';
import type { Services } from '../services';
import { showQuickPick } from '../ui/prompts';
import { showText } from '../ui/show-text';

/** What to import, and the document that it is the whole of, if any. */
interface Source {
  from: HistorySource;
  uri?: vscode.Uri;
}

export function registerImport(services: Services, chat: ChatPanel): Commands {
  const { agents, context, focus } = services;
  const diagnostics = vscode.languages.createDiagnosticCollection('spotter-import');
  context.subscriptions.push(
    diagnostics,
    vscode.workspace.onDidCloseTextDocument(({ uri }) => diagnostics.delete(uri)),
  );

  const showProblems = async ({ from, uri }: Source, problems: Problem[]): Promise<void> => {
    const first = problems[0]?.message ?? '';
    const message = t`Nothing was imported: ${counted(problems.length, 'problem')}. ${first}`;
    void vscode.window.showErrorMessage(withoutLinks(message), t`OK`);
    // A refusal of the text as a whole has no place to point at.
    if (problems.length === 1 && problems[0]?.line === 1 && problems[0].column === 1) return;
    const document = await (uri
      ? vscode.workspace.openTextDocument(uri)
      : vscode.workspace.openTextDocument({ content: await textOfSource(from), language: 'plaintext' }));
    const found = problems.map((problem) => diagnosticOf(problem));
    diagnostics.set(document.uri, found);
    const shown = vscode.window.visibleTextEditors.find((editor) => editor.document === document);
    const viewColumn = shown?.viewColumn ?? chat.otherColumn;
    await showText(document.uri, { viewColumn, selection: found[0]?.range, preview: false });
    await vscode.commands.executeCommand('workbench.action.problems.focus');
  };

  const read = async (source: Source): Promise<History | undefined> => {
    if (source.uri) diagnostics.delete(source.uri);
    try {
      return await withProgress(() => readHistoryInWorker(context.asAbsolutePath('dist'), source.from, ''));
    } catch (error) {
      if (!(error instanceof BadFile)) throw error;
      await showProblems(source, error.problems);
      return undefined;
    }
  };

  const record = async (agent: AgentHandle, history: History): Promise<Report> => {
    const { branch, notes } = await withProgress(() => importHistory(agent.controller, history, agent.runOptions()));
    focus.move(agent, { branch });
    agents.redraw();
    chat.show({ takeFocus: false });
    const message = [t`Imported ${counted(history.messages, 'message')}.`, ...notes].join(' ');
    // A notification with a button is shown whole.
    void vscode.window.showInformationMessage(withoutLinks(message), t`OK`);
    return reportWithPauses((await agent.controller.open(branch)).tree, branch);
  };

  return {
    /** Resolves to what `spotter import --json` prints. A menu may pass a tree's item, which names no file. */
    async importConversation(file?: unknown) {
      const uri = typeof file === 'string' ? vscode.Uri.file(file) : file;
      const source = uri instanceof vscode.Uri ? fileSource(uri) : await pickSource();
      const history = source && (await read(source));
      const agent = history && (await pickAgent(undefined, services));
      return history && agent && record(agent, history);
    },
  };
}

function withProgress<T>(task: () => Promise<T>): Thenable<T> {
  const title = t`Importing the conversation`;
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, task);
}

function fileSource(uri: vscode.Uri): Source {
  const edited = vscode.workspace.textDocuments.find(
    (document) => document.uri.toString() === uri.toString() && (document.isDirty || uri.scheme !== 'file'),
  );
  return { uri, from: edited ? { text: edited.getText() } : { path: uri.fsPath } };
}

async function chooseFile(): Promise<Source | undefined> {
  const [uri] = (await vscode.window.showOpenDialog({ title: t`Import a conversation`, openLabel: t`Import` })) ?? [];
  return uri && fileSource(uri);
}

async function pickSource(): Promise<Source | undefined> {
  type Item = vscode.QuickPickItem & { read(): Promise<Source | undefined> };
  const items: Item[] = [
    {
      label: `$(clippy) ${t`The clipboard`}`,
      read: async () => ({ from: { text: await vscode.env.clipboard.readText() } }),
    },
    { label: `$(folder-opened) ${t`A file…`}`, read: chooseFile },
  ];
  // With the chat in front there is no active editor, and the one beside it is meant.
  const editor = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (each) => each && !isAgentDocument(each.document),
  );
  if (editor) {
    const { document, selection } = editor;
    const description = vscode.workspace.asRelativePath(document.uri);
    const whole = { from: { text: document.getText() }, uri: document.uri };
    items.unshift({ label: `$(edit) ${t`The editor's text`}`, description, read: async () => whole });
    const text = document.getText(selection);
    if (/\brole\b/.test(text)) {
      items.unshift({ label: `$(selection) ${t`The selection`}`, description, read: async () => ({ from: { text } }) });
    }
  }
  const placeHolder = t`A library's messages, as JSON or as printed, or an OTLP export`;
  return (await showQuickPick(items, { title: t`Import a conversation`, placeHolder }))?.read();
}
