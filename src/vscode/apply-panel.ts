import { basename, dirname, join, parse } from 'node:path';
import * as vscode from 'vscode';
import { applyObstacle, rivalNotice } from '../conversation/apply/obstacles';
import { hasRivalRows, type Unapplied, unappliedOf } from '../conversation/apply/unapplied';
import { originOf } from '../conversation/views/branch-origin';
import { conflictSummary, conflictView } from '../conversation/views/conflicts';
import { redoneViews } from '../conversation/views/redone';
import { changesView } from '../conversation/views/row-changes';
import type { Refusal } from '../core/database';
import { messageOf, UserError } from '../core/errors';
import { sameJson } from '../core/json';
import { counted, t } from '../core/l10n';
import { withoutLinks } from '../core/plain-text';
import { summarize } from '../core/text';
import type { ApplyRequest, ApplyUpdate } from '../webview/apply/protocol';
import type { AgentHandle } from './agent-handle';
import { openAllChanges } from './all-changes';
import { coalesce } from './coalesce';
import { showSaveDialog } from './prompts';
import { showError } from './show-error';
import { WebPage } from './web-page';
import type { Workbench } from './workbench';

const maxRowsPerTable = 1000;

/** Shows the rows that the branch in focus has not applied yet, and writes them when the user says so. */
export class ApplyPanel {
  private panel: vscode.WebviewPanel | undefined;

  constructor(
    private readonly root: string,
    private readonly workbench: Pick<Workbench, 'agents' | 'focus' | 'actions'>,
  ) {}

  show(viewColumn: vscode.ViewColumn): void {
    const { agents, focus } = this.workbench;
    this.panel?.dispose();
    const panel = vscode.window.createWebviewPanel('spotter.apply', t`Apply`, viewColumn);
    this.panel = panel;
    /** What came of the last apply, for as long as the page shows the same steps. */
    let last: { branch: string; pending: string[]; update: ApplyUpdate } | undefined;
    const refresh = async (): Promise<void> => {
      const update = await this.currentUpdate();
      if (this.panel !== panel) return;
      if (last && !(last.branch === update.shown?.branch && sameJson(last.pending, update.shown.steps)))
        last = undefined;
      panel.title = t`Apply to ${basename(update.file)}`;
      page.update(last?.update ?? update);
    };
    const page: WebPage<ApplyRequest, ApplyUpdate> = new WebPage(panel.webview, this.root, 'apply', {
      onReady: refresh,
      onRequest: async (request) => {
        const { agent, branch, unapplied } = await this.asShown(request.shown);
        if (request.type === 'saveAs') return saveBranchAs(agent, branch);
        if (request.type === 'showAll') return openAllChanges(unapplied.changes, viewColumn);
        if (request.type === 'redo')
          return (await this.workbench.actions.start({ kind: 'redo', branch }, false)).finished;
        const update = {
          ...(await this.currentUpdate()),
          ...(await applyAndTell(agent, branch, unapplied, request.type === 'keepBoth')),
        };
        last = { branch, pending: update.done ? [] : unapplied.steps, update };
        return refresh();
      },
    });
    const follow = coalesce(50, () => refresh().catch(showError));
    // Each look locks the file for a moment, so a busy one is not looked at after every write.
    const recheck = coalesce(1000, async () => {
      const shown = last;
      if (!shown?.update.refusal?.conflicts.length) return;
      const refusal = await focus.agent?.controller.conflictsNow(shown.branch);
      shown.update.refusal = refusal && refusalView(refusal);
      await refresh();
    });
    const subscriptions = [
      agents.onDidChange(({ change }) => change || recheck()),
      focus.onDidMove(follow),
      agents.onDidChange(({ change }) => change?.kind !== 'delta' && follow()),
    ];
    panel.onDidDispose(() => {
      if (this.panel === panel) this.panel = undefined;
      for (const subscription of subscriptions) subscription.dispose();
    });
  }

  private async currentUpdate(): Promise<ApplyUpdate> {
    const shown = await this.workbench.focus.shown();
    const agent = (await shown?.agent.checked())?.agent;
    const file = agent?.database?.name ?? t`the database`;
    if (!shown) return { file, canApply: false, redone: [] };
    const { log, branch } = shown;
    const { tree } = log;
    const { steps, changes } = unappliedOf(tree, branch);
    const obstacle = agent && changes && applyObstacle(log, branch, agent);
    const hasRival = changes !== undefined && hasRivalRows(tree, branch);
    return {
      file,
      shown: { branch, steps },
      branch: t`“${summarize(tree.title, 60)}”, branch ${tree.branches.indexOf(branch) + 1} (${originOf(tree, branch)})`,
      caution: obstacle ?? (hasRival ? rivalNotice : undefined),
      canApply: changes !== undefined && !obstacle && !shown.isRunning,
      hasRival,
      changes: changes && changesView(changes, maxRowsPerTable),
      redone: redoneViews(tree, branch),
    };
  }

  /** A request acts on what its page showed, or not at all. */
  private async asShown(
    shown: ApplyUpdate['shown'],
  ): Promise<{ agent: AgentHandle; branch: string; unapplied: Unapplied }> {
    const { agent, branch, log } = await this.workbench.actions.shown();
    const unapplied = unappliedOf(log.tree, branch);
    const isApplied = unapplied.steps.length === 0;
    if (shown?.branch === branch && (isApplied || sameJson(shown.steps, unapplied.steps)))
      return { agent, branch, unapplied };
    throw new UserError(
      t`The branch has changed since these rows were shown, so nothing was written. Look at them again.`,
    );
  }
}

function refusalView(refusal: Refusal): ApplyUpdate['refusal'] {
  return { summary: conflictSummary(refusal), conflicts: refusal.conflicts.map(conflictView) };
}

async function applyAndTell(
  { controller }: AgentHandle,
  branch: string,
  { steps }: Unapplied,
  keepBoth: boolean,
): Promise<Partial<ApplyUpdate>> {
  const file = (await controller.agent()).database?.name ?? t`the database`;
  try {
    const outcome = await controller.apply(branch, steps, keepBoth);
    if (outcome.kind === 'conflict') return { refusal: refusalView(outcome) };
    const done =
      outcome.rows > 0
        ? t`Applied ${counted(outcome.rows, 'row change')} to ${file}.`
        : t`${file} has these changes already.`;
    return { done, caution: undefined };
  } catch (error) {
    return { refusal: { summary: messageOf(error), conflicts: [] } };
  }
}

export async function saveBranchAs(agent: AgentHandle, branch: string): Promise<void> {
  const { name, ext } = parse((await agent.checked()).agent?.database?.path ?? `${agent.name}.db`);
  const defaultUri = vscode.Uri.file(join(dirname(agent.file), `${name}-${branch}${ext}`));
  const target = await showSaveDialog({ title: t`Save the branch as a new database`, defaultUri });
  if (!target) return;
  await agent.controller.saveAs(branch, target.fsPath);
  void vscode.window.showInformationMessage(withoutLinks(t`Saved ${target.fsPath}.`));
}
