import { dirname, parse } from 'node:path';
import * as vscode from 'vscode';
import { messageOf, UserError } from '../../../base/errors';
import { sameJson } from '../../../base/json';
import { counted, t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import { summarize } from '../../../base/text';
import type { ApplyOptions } from '../../../conversation/apply/apply';
import { conflictSummary, conflictView } from '../../../conversation/apply/conflicts';
import { anotherBranchAppliedNotice, applyObstacle, heldWriteNotice } from '../../../conversation/apply/obstacles';
import { isAnotherBranchApplied, type Unapplied, unappliedOf } from '../../../conversation/apply/unapplied';
import { dataAfter } from '../../../conversation/branch-data';
import type { EventTree } from '../../../core/log/event-tree';
import type { Changes } from '../../../core/log/rows';
import { isServer } from '../../../core/ports/database-source';
import type { Refusal } from '../../../core/ports/engine';
import type { Conversation } from '../../../core/ports/store';
import { changesView } from '../../../data/display/row-changes';
import { branchOriginText } from '../../../views/branch-origin';
import { redoneViews } from '../../../views/data/redone';
import type { ApplyRequest, ApplyView } from '../../webview/apply/protocol';
import type { AgentHandle } from '../agents/agent-handle';
import type { Page, PageTab, Subject } from '../pages/page-tab';
import type { Services } from '../services';
import { coalesce } from '../ui/coalesce';
import { askNewPath } from '../ui/new-path';
import { openAllChanges } from './all-changes';

const maxRowsPerTable = 1000;

/** Shows the rows that the branch in the chat has not applied yet, and writes them when the user says so. */
export class ApplyPage implements Page {
  /** What came of the last apply, for as long as the branch has these steps pending. */
  private last:
    | { branch: string; keepBoth: boolean; pending: string[]; view: ApplyView; changes?: Changes }
    | undefined;

  constructor(
    private readonly tab: PageTab<Subject>,
    private readonly services: Services,
  ) {
    // Checking for conflicts locks the file for a moment, so it is done at most once a second.
    const recheck = coalesce(1000, () => this.recheck());
    tab.own(services.agents.onDidChange(({ change }) => change || recheck()));
    tab.own(services.focus.onDidMove(() => tab.redraw()));
  }

  follows(): boolean {
    return true;
  }

  async view(): Promise<ApplyView> {
    const view = await this.currentView();
    if (!sameJson(view.shown, this.last && { branch: this.last.branch, steps: this.last.pending }))
      this.last = undefined;
    return this.last?.view ?? view;
  }

  /** A request acts on what its page showed, or not at all. */
  async handle({ type, shown }: ApplyRequest): Promise<unknown> {
    const { agent, column } = this.tab;
    const { log, branch } = (await this.branch()) ?? {};
    const unapplied = log && branch ? pendingChanges(log.tree, branch) : undefined;
    if (
      !branch ||
      !unapplied ||
      shown?.branch !== branch ||
      (unapplied.changes && !sameJson(shown.steps, unapplied.steps))
    ) {
      throw new UserError(
        t`The branch has changed since these rows were shown, so nothing was written. Look at them again.`,
      );
    }
    if (type === 'saveAs') return saveBranchAs(agent, branch);
    if (type === 'showAll') return openAllChanges(unapplied.changes ?? this.last?.changes, column);
    if (type === 'redo') {
      this.services.focus.switchTo(agent);
      return (await this.services.actions.start({ kind: 'redo', branch }, false)).finished;
    }
    // Rows only is offered after a refusal, and goes on from the choice that led to it.
    const rowsOnly = type === 'rowsOnly';
    const keepBoth = type === 'keepBoth' || (rowsOnly && this.last?.keepBoth === true);
    const view = {
      ...(await this.currentView()),
      ...(await applyAndDescribe(agent, branch, unapplied.steps, { keepBoth, rowsOnly })),
    };
    this.last = { branch, keepBoth, pending: view.done ? [] : unapplied.steps, view, changes: unapplied.changes };
    return undefined;
  }

  /** The one that the chat shows for this agent, so that the two never disagree. */
  private async branch(): Promise<{ log: Conversation; branch: string } | undefined> {
    const { agent } = this.tab;
    const branch = this.services.focus.lastBranchOf(agent);
    const log = await agent.controller.find(branch);
    return branch && log?.tree.head(branch) ? { log, branch } : undefined;
  }

  private async currentView(): Promise<ApplyView> {
    const handle = this.tab.agent;
    const [file, { agent }, place] = [await databaseOf(handle), await handle.checked(), await this.branch()];
    const isOnServer = isServer(agent?.database);
    if (!place) return { file, canApply: false, redone: [] };
    const { log, branch } = place;
    const { tree } = log;
    const { steps, changes } = pendingChanges(tree, branch);
    const isAlive = handle.controller.runningProgram(tree.id) !== undefined;
    const obstacle = isAlive
      ? t`The program is still running. Let it end, or stop it, before you apply its rows.`
      : ((agent && changes && applyObstacle(log, branch, agent)) ?? heldWriteNotice(tree, branch));
    const isOtherBranchApplied = changes !== undefined && !obstacle && isAnotherBranchApplied(tree, branch);
    return {
      file,
      isOnServer,
      shown: { branch, steps },
      branch: t`“${summarize(tree.title, 60)}”, branch ${tree.branches.indexOf(branch) + 1} (${branchOriginText(tree, branch)})`,
      caution: obstacle || (isOtherBranchApplied ? anotherBranchAppliedNotice : undefined),
      canApply: changes !== undefined && !obstacle && !handle.controller.live(branch),
      canRedo: !agent?.program,
      isOtherBranchApplied,
      changes: changes && changesView(changes, maxRowsPerTable),
      redone: redoneViews(tree, branch),
    };
  }

  private async recheck(): Promise<void> {
    const { last, tab } = this;
    // On a server only an apply finds every conflict, and no file's change says when to look again.
    if (!last?.view.refusal?.conflicts.length || last.view.isOnServer) return;
    const refusal = await tab.agent.controller.conflictsNow(last.branch);
    last.view.refusal = refusal && refusalView(refusal);
    tab.redraw();
  }
}

/** With the rows of a call that is held after it ran, as the Database view has them. */
function pendingChanges(tree: EventTree, branch: string): Unapplied {
  return unappliedOf(tree, branch, dataAfter(tree.path(branch)));
}

export async function databaseOf(agent: AgentHandle): Promise<string> {
  return (await agent.checked()).agent?.database?.name ?? t`the database`;
}

function refusalView(refusal: Refusal): ApplyView['refusal'] {
  return {
    summary: conflictSummary(refusal),
    conflicts: refusal.conflicts.map((each) => conflictView(each, refusal.isServer)),
    remedy: refusal.remedy,
  };
}

async function applyAndDescribe(
  agent: AgentHandle,
  branch: string,
  steps: string[],
  options: ApplyOptions,
): Promise<Partial<ApplyView>> {
  const file = await databaseOf(agent);
  try {
    const outcome = await agent.controller.apply(branch, steps, options);
    if (outcome.kind === 'conflict') return { refusal: refusalView(outcome) };
    const done =
      outcome.rows > 0
        ? t`Applied ${counted(outcome.rows, 'row change')} to ${file}.`
        : t`${file} has these changes already.`;
    return { done, canApply: false, isOtherBranchApplied: false, caution: undefined };
  } catch (error) {
    return { refusal: { summary: messageOf(error), conflicts: [] } };
  }
}

export async function saveBranchAs(agent: AgentHandle, branch: string): Promise<void> {
  const database = (await agent.checked()).agent?.database;
  const { name, ext } = parse(database?.path ?? `${agent.name}.${isServer(database) ? 'sql' : 'db'}`);
  const path = await askNewPath({
    title: isServer(database) ? t`Save the branch as a SQL script` : t`Save the branch as a new database`,
    folder: dirname(agent.file),
    stem: `${name}-${branch}`,
    ending: ext,
  });
  if (!path) return;
  await agent.controller.saveAs(branch, path);
  void vscode.window.showInformationMessage(withoutLinks(t`Saved ${path}.`));
}
