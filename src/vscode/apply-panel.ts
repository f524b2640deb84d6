import { basename, dirname, join, parse } from 'node:path';
import * as vscode from 'vscode';
import { hasRivalRows, rivalNotice, unappliableNotice, unappliedOf } from '../conversation/apply';
import { conflictSummary, conflictView } from '../conversation/views/conflicts';
import { changesView } from '../conversation/views/row-changes';
import { counted, t } from '../core/l10n';
import { withoutLinks } from '../core/plain-text';
import type { ApplyRequest, ApplyUpdate } from '../webview/protocol';
import type { AgentHandle } from './agent-handle';
import { showSaveDialog } from './prompts';
import { WebPage } from './web-page';

const maxRowsPerTable = 1000;

/** Shows the rows that a branch has not applied yet, and writes them when the user says so. */
export class ApplyPanel {
  private panel: vscode.WebviewPanel | undefined;

  constructor(private readonly root: string) {}

  async show(agent: AgentHandle, branch: string, viewColumn: vscode.ViewColumn): Promise<void> {
    const { controller } = agent;
    const file = (await controller.agent()).database?.name ?? t`the database`;
    const { tree } = await controller.open(branch);
    const { steps, changes } = unappliedOf(tree, branch);
    const caution = changes?.image
      ? unappliableNotice
      : changes && hasRivalRows(tree, branch)
        ? rivalNotice
        : undefined;
    const shown: ApplyUpdate = {
      file,
      caution,
      canApply: changes !== undefined && !changes.image,
      changes: changes && changesView(changes, maxRowsPerTable),
    };
    this.panel?.dispose();
    const panel = vscode.window.createWebviewPanel('spotter.apply', t`Apply to ${basename(file)}`, viewColumn);
    this.panel = panel;
    const page: WebPage<ApplyRequest, ApplyUpdate> = new WebPage(panel.webview, this.root, 'apply', {
      onReady: () => page.update(shown),
      onRequest: async ({ type }) => {
        if (type === 'saveAs') return saveBranchAs(agent, branch);
        const outcome = await controller.apply(branch, steps);
        if (outcome.kind === 'conflict')
          shown.refusal = { summary: conflictSummary(outcome), conflicts: outcome.conflicts.map(conflictView) };
        else
          Object.assign(shown, {
            refusal: undefined,
            done:
              outcome.rows > 0
                ? t`Applied ${counted(outcome.rows, 'row change')} to ${file}.`
                : t`${file} has these changes already.`,
          });
        page.update(shown);
      },
    });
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
