import * as vscode from 'vscode';
import { type Completion, complete, type DatabaseFacts } from '../../../agent-file/editing/completion';
import { hover } from '../../../agent-file/editing/hover';
import { agentFileGlob } from '../../../agent-file/names';
import type { TableInfo } from '../../../core/ports/table-info';
import { type Agents, isAgentDocument } from '../agents/agents';
import { coalesce } from '../ui/coalesce';
import { adviceActions, adviceDiagnostics } from './agent-advice';
import { diagnosticOf, sourceOf } from './agent-document';
import { registerAgentLenses } from './agent-lenses';
import { loginActions } from './login-fix';

const selector: vscode.DocumentSelector = { scheme: 'file', pattern: agentFileGlob };
const kinds: Record<Completion['kind'], vscode.CompletionItemKind> = {
  key: vscode.CompletionItemKind.Property,
  value: vscode.CompletionItemKind.EnumMember,
  table: vscode.CompletionItemKind.Struct,
  column: vscode.CompletionItemKind.Field,
  parameter: vscode.CompletionItemKind.Variable,
};

/** Diagnostics, completion, hover and the actions above each tool, for agent files as they are typed. */
export function registerAgentLanguage(agents: Agents): vscode.Disposable {
  const diagnostics = vscode.languages.createDiagnosticCollection('spotter');
  /** From the last check that got as far as the database: half-typed text seldom does. */
  const knownTables = new Map<string, TableInfo[]>();
  const waiting = new Set<vscode.TextDocument>();

  const check = async (document: vscode.TextDocument): Promise<void> => {
    if (document.isClosed || !isAgentDocument(document)) return diagnostics.delete(document.uri);
    const { version } = document;
    const agent = agents.open(document.uri.fsPath);
    // Only the saved file may start a tool's code or server.
    const result = await (document.isDirty ? agent.opened.check(document.getText()) : agent.checked());
    const { problems, tables } = result;
    if (tables) knownTables.set(document.uri.fsPath, tables);
    const advice = result.agent ? adviceDiagnostics(document, result.agent) : [];
    if (document.version !== version) return;
    const { Error: error, Warning: warning } = vscode.DiagnosticSeverity;
    const found = problems.map((problem) => diagnosticOf(problem, problem.severity === 'error' ? error : warning));
    diagnostics.set(document.uri, [...found, ...advice]);
  };
  const checkWaiting = coalesce(200, async () => {
    for (const document of waiting) {
      waiting.delete(document);
      await check(document);
    }
  });
  const schedule = (document: vscode.TextDocument): void => {
    if (!vscode.languages.match(selector, document)) return;
    waiting.add(document);
    checkWaiting();
  };
  const knowledge = ({ uri }: vscode.TextDocument): DatabaseFacts => ({
    tables: knownTables.get(uri.fsPath) ?? [],
    inspect: (source, statements) => agents.open(uri.fsPath).opened.inspectTyped(source, statements),
  });
  for (const document of vscode.workspace.textDocuments) schedule(document);

  const completions: vscode.CompletionItemProvider = {
    async provideCompletionItems(document, position) {
      if (!isAgentDocument(document)) return [];
      const { start, items } = await complete(
        document.uri.fsPath,
        document.getText(),
        document.offsetAt(position),
        knowledge(document),
      );
      return items.map(({ label, kind, detail, insert }) =>
        Object.assign(new vscode.CompletionItem(label, kinds[kind]), {
          detail,
          insertText: insert,
          range: new vscode.Range(document.positionAt(start), position),
        }),
      );
    },
  };
  const hovers: vscode.HoverProvider = {
    provideHover(document, position) {
      const text = isAgentDocument(document)
        ? hover(sourceOf(document), document.offsetAt(position), knowledge(document).tables)
        : undefined;
      return text ? new vscode.Hover(new vscode.MarkdownString().appendText(text)) : undefined;
    },
  };
  return vscode.Disposable.from(
    diagnostics,
    vscode.workspace.onDidOpenTextDocument(schedule),
    vscode.workspace.onDidCloseTextDocument(schedule),
    vscode.workspace.onDidChangeTextDocument(({ document }) => schedule(document)),
    agents.onDidChangeFiles(({ file }) => {
      for (const document of vscode.workspace.textDocuments) if (document.uri.fsPath === file) schedule(document);
    }),
    vscode.languages.registerCompletionItemProvider(selector, completions, ':', '$', '{', '.'),
    vscode.languages.registerCodeActionsProvider(selector, adviceActions),
    vscode.languages.registerCodeActionsProvider(selector, loginActions),
    vscode.languages.registerHoverProvider(selector, hovers),
    registerAgentLenses(selector),
  );
}
