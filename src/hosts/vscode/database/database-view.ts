import * as vscode from 'vscode';
import { messageOf } from '../../../base/errors';
import { Queue } from '../../../base/workers/queue';
import type { Changes } from '../../../core/log/rows';
import type { TableReader } from '../../../core/ports/table-reader';
import { rowCount } from '../../../data/cells';
import { maxWholeLength } from '../../../data/display/values';
import { ageOfBranch } from '../../../views/data/branch-age';
import { type DataAtPlace, dataAtPlace, nearestWrite } from '../../../views/data/data-at-place';
import { TableBrowser } from '../../../views/data/table-browser';
import { wholeValues } from '../../../views/data/table-rows';
import type { DatabaseRequest, DatabaseUpdate, TablesAnswer, TablesRequest } from '../../webview/database/protocol';
import type { Actions } from '../actions';
import type { Agents } from '../agents/agents';
import { type Focus, unappliedIn } from '../focus';
import { WebPage } from '../pages/web-page';
import { coalesce } from '../ui/coalesce';
import { SourceData } from './source-data';
import { openValue, wholeText } from './value-documents';

/** What the selected step gives the view. It holds for every search, sort and page until something changes. */
interface StepData extends Pick<TablesAnswer, 'canWalk' | 'canJump' | 'unapplied' | 'age'> {
  reader: TableReader;
  moment: DataAtPlace;
  /** At the end of a branch, the last changes that any step made. */
  latest?: Changes;
}

/** The Database view: the tables as of the selected step. */
export class DatabaseView implements vscode.WebviewViewProvider {
  private open: { view: vscode.WebviewView; page: WebPage<DatabaseRequest, DatabaseUpdate> } | undefined;
  private readonly browser = new TableBrowser();
  private readonly source = new SourceData();
  private stepData: Promise<StepData> | undefined;
  private reader: TableReader | undefined;
  private readonly tablesRequests = new Queue();
  private serial = 0;
  private isPageEmpty = true;
  private answered: TablesAnswer | undefined;
  private readonly refresh = coalesce(20, async () => {
    if (!this.open?.view.visible) return;
    const { signal } = this.browser;
    const update = await this.read(signal).catch(
      (error): DatabaseUpdate => ({ type: 'message', text: messageOf(error) }),
    );
    if (update && !signal.aborted) this.open?.page.update(update);
  });

  constructor(
    private readonly agents: Agents,
    private readonly focus: Focus,
    private readonly actions: Actions,
    subscriptions: vscode.Disposable[],
  ) {
    subscriptions.push(
      vscode.window.registerWebviewViewProvider('spotter.database', this),
      agents.onDidChange(({ change }) => change?.kind !== 'delta' && change?.kind !== 'copy' && this.reload()),
      focus.onDidMove(() => {
        this.browser.leave();
        this.open?.page.update({ type: 'moved' });
        this.reload();
      }),
    );
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const page = new WebPage<DatabaseRequest, DatabaseUpdate>(view.webview, this.agents.host.root, 'database', {
      onReady: () => {
        this.isPageEmpty = true;
      },
      onRequest: (request) => this.handle(request),
    });
    this.open = { view, page };
    view.onDidChangeVisibility(() => (view.visible ? this.reload() : this.releaseData()));
    view.onDidDispose(() => {
      this.open = undefined;
      this.releaseData();
    });
  }

  private async handle(request: DatabaseRequest): Promise<unknown> {
    if (request.type === 'walk') return this.actions.walk(request.by);
    if (request.type === 'apply') return vscode.commands.executeCommand('spotter.apply');
    if (request.type === 'newCopy')
      return vscode.commands.executeCommand('spotter.takeNewCopy', this.actions.requireAgent().uri);
    if ('place' in request) return this.handleValueRequest(request);
    return this.tablesRequests.run(() => this.handleTablesRequest(request));
  }

  private async handleTablesRequest(request: TablesRequest & { serial: number }): Promise<void> {
    try {
      if (request.type === 'restore') this.browser.restore(request.choice);
      else if (request.type === 'choose') this.browser.choose(request.choice);
      else await this.jump(request.by);
    } finally {
      this.serial = request.serial;
      this.refresh();
    }
  }

  /** From a step that changed no row, the jump goes to the nearest one that did. */
  private async jump(by: 1 | -1): Promise<void> {
    const shown = await this.focus.shownBranch();
    if (shown && rowCount(dataAtPlace(shown.log.tree, shown.branch, this.focus.key).changes) === 0) {
      const key = nearestWrite(shown.turns, this.focus.key, by);
      if (key) this.focus.move(shown.agent, { branch: shown.branch, key, walking: true });
    }
    this.browser.jump(by);
  }

  private async handleValueRequest({ type, place }: Extract<DatabaseRequest, { place: unknown }>): Promise<void> {
    const { answer, view } = this.answered ?? {};
    if (answer !== place.answer) return;
    const most = type === 'value' ? maxWholeLength : Number.POSITIVE_INFINITY;
    const versions = await this.browser.versionsAt(place.row, place.column, most);
    if (!versions) return;
    const name = view?.page?.columns[place.column] ?? '';
    if (type === 'value') this.open?.page.update({ type, place, name, ...wholeValues(versions) });
    else if (type === 'copyValue') await vscode.env.clipboard.writeText(wholeText(versions.now.cell));
    else await openValue(`${view?.choice.table}.${name}`, versions);
  }

  private reload(): void {
    this.stepData = undefined;
    this.refresh();
  }

  /** A hidden view keeps no copy of the database. */
  private releaseData(): void {
    this.browser.drop();
    this.switchReader(undefined);
  }

  private switchReader(reader: TableReader | undefined): void {
    if (reader !== this.reader) void this.reader?.release();
    this.reader = reader;
  }

  private async read(signal: AbortSignal): Promise<TablesAnswer | undefined> {
    const { serial } = this;
    if (this.source.dropExpired()) this.stepData = undefined;
    this.stepData ??= this.readStepData();
    const { reader, moment, latest, ...facts } = await this.stepData;
    if (signal.aborted) return undefined;
    this.switchReader(reader);
    const answer = (this.answered?.answer ?? 0) + 1;
    // A new page gets the list of tables at once, so that a slow view can be left for another.
    const view = await this.browser.read(reader, moment, latest, (view) => {
      if (this.isPageEmpty) this.open?.page.update({ type: 'tables', answer: 0, serial: 0, view, ...facts });
      this.isPageEmpty = false;
    });
    if (!view) return undefined;
    this.answered = { type: 'tables', answer, serial, view, ...facts };
    return this.answered;
  }

  private async readStepData(): Promise<StepData> {
    await this.agents.ready;
    const { reader } = this.actions.requireAgent().controller.data;
    const shown = await this.focus.shownBranch();
    if (!shown)
      return { reader, moment: await this.source.moment(this.actions.requireAgent()), canWalk: false, canJump: false };
    const { key } = this.focus;
    const moment = dataAtPlace(shown.log.tree, shown.branch, key);
    return {
      reader,
      moment,
      latest: key ? moment.changes : moment.data.writes.at(-1)?.changes,
      canWalk: true,
      canJump: nearestWrite(shown.turns, undefined, -1) !== undefined,
      unapplied: unappliedIn(shown),
      age: ageOfBranch(shown.log.tree, shown.branch),
    };
  }
}
