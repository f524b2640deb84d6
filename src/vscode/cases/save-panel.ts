import { basename, dirname, relative } from 'node:path';
import * as vscode from 'vscode';
import type { Case } from '../../cases/case';
import { caseYaml } from '../../cases/file/append';
import { casesFileOf } from '../../cases/file/cases-file';
import { type Draft, draftCase, sizeText } from '../../cases/save/draft';
import { nameProblem, saveCase, trialText } from '../../cases/save/save';
import { secretWarning } from '../../cases/save/secrets';
import type { Workshop } from '../../cases/workshop';
import { textDiff } from '../../conversation/text-diff';
import { messageOf } from '../../core/errors';
import { t } from '../../core/l10n';
import type { DraftView, SaveCaseRequest, SaveCaseUpdate } from '../../webview/save-case/protocol';
import { rangeOf, saveAgentFile, saveEdits } from '../agent-document';
import type { AgentHandle } from '../agent-handle';
import { WebPage } from '../web-page';
import type { CaseRuns } from './case-runs';
import type { CaseTree } from './case-tree';

function viewOf(draft: Draft, name: string): DraftView {
  const { file, entry, data, recording, uncarried, notes, takenNames } = draft;
  return {
    name,
    nameProblem: nameProblem(name, takenNames),
    yaml: caseYaml({ ...entry, name: name.trim() }),
    data: data && {
      file: relative(dirname(file), data.file),
      size: sizeText(data.bytes),
      isShared: data.isShared,
      tables: data.tables,
    },
    model: recording?.model,
    uncarried,
    caution: secretWarning(entry),
    notes,
  };
}

/** Shows what saving a turn as a case would write, and writes it when the user says so. */
export class SavePanel {
  private panel: vscode.WebviewPanel | undefined;

  constructor(
    private readonly root: string,
    private readonly workshop: Workshop,
    private readonly tree: CaseTree,
    private readonly runs: CaseRuns,
  ) {}

  async show(
    agent: AgentHandle,
    place: { branch: string; key?: string },
    viewColumn: vscode.ViewColumn,
  ): Promise<void> {
    this.panel?.dispose();
    const panel = vscode.window.createWebviewPanel('spotter.saveCase', t`Save as test`, viewColumn);
    this.panel = panel;
    const closed = new AbortController();
    panel.onDidDispose(() => closed.abort());
    const file = casesFileOf(agent.file);
    const shown: SaveCaseUpdate = { file: basename(file) };
    const change = (part: Partial<SaveCaseUpdate>): void => {
      Object.assign(shown, part);
      if (!closed.signal.aborted) page.update(shown);
    };
    let draft: Draft | undefined;
    let saved: Case | undefined;
    const save = async (from: Draft, name: string): Promise<void> => {
      change({ isSaving: true, draft: viewOf(from, name) });
      await saveEdits([file]);
      saved = await saveCase(this.workshop, from, name);
      change({ done: await this.trial(saved, from) });
    };
    const page: WebPage<SaveCaseRequest, SaveCaseUpdate> = new WebPage(panel.webview, this.root, 'saveCase', {
      onReady: () => page.update(shown),
      onRequest: async (request) => {
        if (request.type === 'cancel') panel.dispose();
        else if (saved) await this.reveal(saved, request.type, viewColumn);
        else if (!draft || shown.isSaving) return;
        else if (request.type === 'rename') change({ draft: viewOf(draft, request.name) });
        else if (request.type === 'save') await save(draft, request.name).finally(() => change({ isSaving: false }));
      },
    });
    try {
      await saveAgentFile(agent);
      draft = await draftCase(this.workshop, agent.opened, place, closed.signal);
      change({ draft: viewOf(draft, draft.entry.name) });
    } catch (error) {
      change({ error: messageOf(error) });
    }
  }

  /** The first run is one of the Testing view's, so the case has its mark there from the start. */
  private async trial(saved: Case, { recording }: Draft): Promise<SaveCaseUpdate['done']> {
    await this.tree.read(vscode.Uri.file(saved.file));
    const item = this.tree.itemOf(saved);
    const [result] = recording && item ? await this.runs.replay(item) : [];
    const mismatch = result?.failure ?? result?.difference;
    return {
      tone: result?.status === 'passed' ? 'good' : 'warning',
      text: recording && !result ? t`Saved. Its first run was stopped.` : trialText(result),
      diff: mismatch && textDiff(mismatch.expected.trimEnd(), mismatch.actual.trimEnd()),
    };
  }

  private async reveal(saved: Case, how: SaveCaseRequest['type'], viewColumn: vscode.ViewColumn): Promise<void> {
    if (how === 'showTests')
      await vscode.commands.executeCommand('vscode.revealTestInExplorer', this.tree.itemOf(saved));
    if (how !== 'openFile') return;
    await vscode.window.showTextDocument(vscode.Uri.file(saved.file), {
      viewColumn,
      selection: rangeOf(saved.locate(['name'], '')),
    });
  }
}
