import { basename, dirname, relative } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { formatBytes } from '../../../base/text';
import { textDiff } from '../../../base/text-diff';
import type { Turn } from '../../../core/log/turns';
import type { Case } from '../../../features/cases/case';
import type { CaseEnvironment } from '../../../features/cases/environment';
import { caseYaml } from '../../../features/cases/file/append';
import { casesFileOf } from '../../../features/cases/file/cases-file';
import { savedRunOf } from '../../../features/cases/program/save/saved-run';
import { casesIn, type Draft, draftCase } from '../../../features/cases/save/draft';
import { turnsUpTo } from '../../../features/cases/save/draft-turns';
import { nameProblem, saveCase, savedCaseMessage } from '../../../features/cases/save/save';
import { secretWarning } from '../../../features/cases/save/secrets';
import type { DraftView, SaveCaseRequest, SaveCaseView, SavedView } from '../../webview/save-case/protocol';
import { rangeOf, saveEdits } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';
import type { Page, PageTab, Subject } from '../pages/page-tab';
import { showText } from '../ui/show-text';
import { withProfileHint } from './case-messages';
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
      size: formatBytes(data.bytes),
      isShared: data.isShared,
      tables: data.tables,
    },
    model: recording?.model,
    willRun: recording !== undefined && !draft.needsOutside,
    uncarried,
    caution: secretWarning(entry),
    notes,
  };
}

interface Testing {
  environment: CaseEnvironment;
  tree: CaseTree;
  runs: CaseRuns;
}

export interface SaveSubject extends Subject {
  branch: string;
  turn: string;
  /** So that a reload does not offer to save it twice. */
  saved?: SavedView;
}

/** With no key, the branch's last turn. */
export async function turnAt({ controller }: AgentHandle, branch: string, key: string | undefined): Promise<Turn> {
  const { tree } = await controller.open(branch);
  return (savedRunOf(tree, branch, key)?.turns ?? turnsUpTo(tree, branch, key)).at(-1) as Turn;
}

/** Shows what saving a turn as a case would write, and writes it when the user says so. */
export class SavePage implements Page {
  private drafting: { abort: AbortController; draft?: Draft; error?: unknown } | undefined;
  private name: string | undefined;
  private isSaving = false;

  constructor(
    private readonly tab: PageTab<SaveSubject>,
    private readonly testing: Testing,
  ) {
    tab.own({ dispose: () => this.drafting?.abort.abort() });
  }

  /** The agent file or the cases may have changed since the page was opened. */
  resetDraft(): void {
    if (this.isSaving) return;
    this.drafting?.abort.abort();
    this.drafting = undefined;
    this.tab.change({ saved: undefined });
  }

  view(): SaveCaseView {
    const { agent, saved } = this.tab.subject;
    if (!this.drafting && !saved) void this.draft(this.tab.agent);
    const { draft, error } = this.drafting ?? {};
    if (error) throw error;
    return {
      file: basename(casesFileOf(agent)),
      draft: draft && viewOf(draft, this.name ?? draft.entry.name),
      isSaving: this.isSaving,
      saved,
    };
  }

  async handle(request: SaveCaseRequest): Promise<void> {
    const { saved } = this.tab.subject;
    const draft = this.drafting?.draft;
    if (request.type === 'cancel') this.tab.panel.dispose();
    else if (saved) await this.reveal(saved.name, request.type);
    else if ('name' in request && !this.isSaving) {
      this.name = request.name;
      if (request.type === 'save' && draft) await this.save(draft, request.name);
    }
  }

  private async draft(agent: AgentHandle): Promise<void> {
    const { subject } = this.tab;
    const drafting: NonNullable<typeof this.drafting> = { abort: new AbortController() };
    this.drafting = drafting;
    try {
      const place = { branch: subject.branch, key: subject.turn };
      drafting.draft = await draftCase(this.testing.environment, agent.opened, place, drafting.abort.signal);
    } catch (error) {
      drafting.error = error;
    }
    this.tab.redraw();
  }

  private async save(draft: Draft, name: string): Promise<void> {
    this.isSaving = true;
    this.tab.redraw();
    try {
      await saveEdits([draft.file]);
      const saved = await saveCase(this.testing.environment, draft, name);
      this.tab.change({ saved: await this.runOnce(saved, draft) });
    } finally {
      this.isSaving = false;
    }
  }

  /** The first run is one of the Testing view's, so the case has its mark there from the start. */
  private async runOnce(saved: Case, { recording }: Draft): Promise<SavedView> {
    const { tree, runs } = this.testing;
    await tree.read(vscode.Uri.file(saved.file));
    const item = tree.itemOf(saved);
    const [result] = recording && item ? await runs.replay(item) : [];
    const mismatch = result?.failure ?? result?.difference;
    return {
      name: saved.name,
      tone: result?.status === 'passed' ? 'good' : 'warning',
      text:
        recording && !result ? t`Saved. Its first run was stopped.` : withProfileHint(savedCaseMessage(result), result),
      diff: mismatch && textDiff(mismatch.expected.trimEnd(), mismatch.actual.trimEnd()),
    };
  }

  private async reveal(name: string, how: SaveCaseRequest['type']): Promise<void> {
    if (how !== 'showTests' && how !== 'openFile') return;
    const { tree, environment } = this.testing;
    const { subject, column } = this.tab;
    const uri = vscode.Uri.file(casesFileOf(subject.agent));
    const saved = (await casesIn(uri.fsPath, subject.agent, environment)).find((each) => each.name === name);
    if (!saved) throw new UserError(t`${basename(uri.fsPath)} no longer has a case with this name.`);
    if (how === 'openFile') await showText(uri, { viewColumn: column, selection: rangeOf(saved.locate(['name'], '')) });
    else {
      await tree.read(uri);
      await vscode.commands.executeCommand('vscode.revealTestInExplorer', tree.itemOf(saved));
    }
  }
}
