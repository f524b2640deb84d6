import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import * as vscode from 'vscode';
import { agentFileGlob, maxFileBytes } from '../../../agent-file/names';
import { readTextFile } from '../../../base/files/text-file';
import { t } from '../../../base/l10n';
import { withoutIcons } from '../../../base/plain-text';
import type { Schemas } from '../../../base/problems';
import { summarize } from '../../../base/text';
import type { Case } from '../../../features/cases/case';
import {
  type CasesFile,
  casesFileGlob,
  checkCases,
  hasCasesFileName,
  isCasesText,
  loadCases,
} from '../../../features/cases/file/cases-file';
import { diagnosticOf, rangeOf } from '../agent-file/agent-document';
import { coalesce } from '../ui/coalesce';

function labelOf(text: string): string {
  return withoutIcons(summarize(text, 200));
}

/** The workspace's cases as the Testing view lists them, and what is wrong in their files, as they are typed. */
export class CaseTree {
  readonly tests = vscode.tests.createTestController('spotter', 'Spotter');
  private readonly diagnostics = vscode.languages.createDiagnosticCollection('spotter-cases');
  private readonly files = new Map<string, CasesFile>();
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly schemas: Schemas,
    subscriptions: vscode.Disposable[],
  ) {
    const waiting = new Map<string, vscode.Uri>();
    const readWaiting = coalesce(200, async () => {
      for (const [key, uri] of waiting) {
        waiting.delete(key);
        await this.read(uri);
      }
    });
    const schedule = (uri: vscode.Uri): void => {
      if (uri.scheme !== 'file' || !hasCasesFileName(uri.path) || uri.path.includes('/node_modules/')) return;
      waiting.set(uri.fsPath, uri);
      readWaiting();
    };
    // An agent file or a data file that a case names may have come, or a whole folder gone.
    const recheck = (uri: vscode.Uri): void => {
      schedule(uri);
      if (uri.path.includes('/.spotter/')) return;
      for (const { file, problems } of this.files.values()) {
        if (problems.length > 0 || file.startsWith(uri.fsPath)) schedule(vscode.Uri.file(file));
      }
    };
    const changes = vscode.workspace.createFileSystemWatcher(casesFileGlob);
    const anyFile = vscode.workspace.createFileSystemWatcher('**/*', false, true, false);
    const agentChanges = vscode.workspace.createFileSystemWatcher(agentFileGlob);
    subscriptions.push(
      ...[this.tests, this.diagnostics, changes, anyFile, agentChanges],
      agentChanges.onDidChange((uri) => this.markResultsOutdated(uri)),
      changes.onDidChange(schedule),
      anyFile.onDidCreate(recheck),
      anyFile.onDidDelete(recheck),
      vscode.workspace.onDidOpenTextDocument(({ uri }) => schedule(uri)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => schedule(document.uri)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => schedule(uri)),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.scan()),
    );
    for (const { uri } of vscode.workspace.textDocuments) schedule(uri);
    this.tests.refreshHandler = () => this.scan();
    this.tests.resolveHandler = async (item) => void (item || (await this.scan()));
  }

  /** One file at a time, so that the result for an older text never replaces that for a newer one. */
  read(uri: vscode.Uri): Promise<CasesFile | undefined> {
    return this.oneAtATime(async () => {
      const found = await this.check(uri);
      this.show(uri, found);
      return found;
    });
  }

  itemOf({ file, name }: Case): vscode.TestItem | undefined {
    const id = vscode.Uri.file(file).fsPath;
    return this.tests.items.get(id)?.children.get(caseId(name));
  }

  async scan(): Promise<void> {
    const found = await vscode.workspace.findFiles(casesFileGlob, '**/node_modules/**');
    for (const file of this.files.keys()) {
      if (!found.some(({ fsPath }) => fsPath === file)) this.show(vscode.Uri.file(file), undefined);
    }
    await Promise.all(found.map((uri) => this.read(uri)));
  }

  /** The marks of an edited agent's cases fade until they are run again. */
  private markResultsOutdated({ fsPath }: vscode.Uri): void {
    const files = [...this.files.values()].filter(({ agent }) => agent === fsPath);
    const items = files.flatMap(({ file }) => this.tests.items.get(file) ?? []);
    if (items.length > 0) this.tests.invalidateTestResults(items);
  }

  private async check({ fsPath: file }: vscode.Uri): Promise<CasesFile | undefined> {
    if (!existsSync(file)) return undefined;
    const edited = vscode.workspace.textDocuments.find(({ uri, isDirty }) => isDirty && uri.fsPath === file)?.getText();
    const text = edited ?? (await readTextFile(file, 'cases file', maxFileBytes).catch(() => undefined));
    if (text === undefined || text.length > maxFileBytes) return loadCases(file, this.schemas);
    return isCasesText(text) ? checkCases(file, text, this.schemas) : undefined;
  }

  private show(uri: vscode.Uri, found: CasesFile | undefined): void {
    const { fsPath: file } = uri;
    this.diagnostics.set(
      uri,
      found?.problems.map((problem) => diagnosticOf(problem)),
    );
    if (!found) {
      this.files.delete(file);
      this.tests.items.delete(file);
      return;
    }
    this.files.set(file, found);
    const path = vscode.workspace.asRelativePath(uri);
    const item = this.tests.items.get(file) ?? this.tests.createTestItem(file, path, uri);
    // Not as a description, which a screen reader is given in place of the label.
    item.label = labelOf(found.manual ? t`${path} (manual)` : path);
    this.tests.items.add(item);
    // While a file is half typed, its cases keep their places and their results.
    if (found.problems.length > 0) return;
    const children = found.cases.map((testCase, index) => {
      const id = caseId(testCase.name);
      const child = item.children.get(id) ?? this.tests.createTestItem(id, labelOf(testCase.name), uri);
      return Object.assign(child, { range: rangeOf(testCase.locate([], '')), sortText: `${index}`.padStart(6, '0') });
    });
    item.children.replace(children);
  }
}

/** An id may not hold a NUL. */
function caseId(name: string): string {
  return JSON.stringify(name);
}
