import * as vscode from 'vscode';
import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { Queue } from '../../../base/workers/queue';
import { dataOn } from '../../../core/log/data-state';
import type { Changes } from '../../../core/log/rows';
import type { TableReader } from '../../../core/ports/table-reader';
import { rowCount } from '../../../data/cells';
import { longestWhole } from '../../../data/display/values';
import { type Moment, momentOf, nearestWrite } from '../../../views/data/moment';
import { TableBrowser } from '../../../views/data/table-browser';
import { wholeValues } from '../../../views/data/table-rows';
import type { Answer, DatabaseRequest, DatabaseUpdate, Question } from '../../webview/database/protocol';
import type { Actions } from '../actions';
import type { Agents } from '../agents/agents';
import { type Focus, unappliedIn } from '../focus';
import { WebPage } from '../pages/web-page';
import { coalesce } from '../ui/coalesce';
import { openValue, wholeText } from '../ui/value-documents';

/** What the selected step gives the view. It holds for every search, sort and page until something changes. */
interface Subject extends Pick<Answer, 'canWalk' | 'canJump' | 'unapplied'> {
  reader: TableReader;
  moment: Moment;
  /** At the end of a branch, the last changes that any step made. */
  latest?: Changes;
}

/** The Database view: the tables as of the selected step. */
export class DatabaseView implements vscode.WebviewViewProvider, vscode.Disposable {
  private open: { view: vscode.WebviewView; page: WebPage<DatabaseRequest, DatabaseUpdate> } | undefined;
  private readonly browser = new TableBrowser();
  private subject: Promise<Subject> | undefined;
  private reader: TableReader | undefined;
  private readonly questions = new Queue();
  private serial = 0;
  private isPageEmpty = true;
  private answered: Answer | undefined;
  private readonly subscriptions: vscode.Disposable[];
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
  ) {
    this.subscriptions = [
      vscode.window.registerWebviewViewProvider('spotter.database', this),
      agents.onDidChange(({ change }) => change?.kind !== 'delta' && this.readAfresh()),
      focus.onDidMove(() => {
        this.browser.leave();
        this.open?.page.update({ type: 'moved' });
        this.readAfresh();
      }),
    ];
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const page = new WebPage<DatabaseRequest, DatabaseUpdate>(view.webview, this.agents.host.root, 'database', {
      onReady: () => {
        this.isPageEmpty = true;
      },
      onRequest: (request) => this.take(request),
    });
    this.open = { view, page };
    view.onDidChangeVisibility(() => (view.visible ? this.readAfresh() : this.rest()));
    view.onDidDispose(() => {
      this.open = undefined;
      this.rest();
    });
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private async take(request: DatabaseRequest): Promise<unknown> {
    if (request.type === 'walk') return this.actions.walk(request.by);
    if (request.type === 'apply') return vscode.commands.executeCommand('spotter.apply');
    if ('place' in request) return this.takeValue(request);
    return this.questions.run(() => this.takeQuestion(request));
  }

  private async takeQuestion(question: Question & { serial: number }): Promise<void> {
    try {
      if (question.type === 'restore') this.browser.restore(question.choice);
      else if (question.type === 'choose') this.browser.choose(question.choice);
      else await this.jump(question.by);
    } finally {
      this.serial = question.serial;
      this.refresh();
    }
  }

  /** From a step that changed no row, the jump goes to the nearest one that did. */
  private async jump(by: 1 | -1): Promise<void> {
    const shown = await this.focus.shown();
    if (shown && rowCount(momentOf(shown.log.tree, shown.branch, this.focus.key).changes) === 0) {
      const key = nearestWrite(shown.turns, this.focus.key, by);
      if (key) this.focus.move(shown.agent, { branch: shown.branch, key, walking: true });
    }
    this.browser.jump(by);
  }

  private async takeValue({ type, place }: Extract<DatabaseRequest, { place: unknown }>): Promise<void> {
    const { answer, view } = this.answered ?? {};
    if (answer !== place.answer) return;
    const most = type === 'value' ? longestWhole : Number.POSITIVE_INFINITY;
    const versions = await this.browser.versionsAt(place.row, place.column, most);
    if (!versions) return;
    const name = view?.page?.columns[place.column] ?? '';
    if (type === 'value') this.open?.page.update({ type, place, name, ...wholeValues(versions) });
    else if (type === 'copyValue') await vscode.env.clipboard.writeText(wholeText(versions.now.cell));
    else await openValue(`${view?.choice.table}.${name}`, versions);
  }

  private readAfresh(): void {
    this.subject = undefined;
    this.refresh();
  }

  /** A hidden view keeps no copy of the database. */
  private rest(): void {
    this.browser.drop();
    this.use(undefined);
  }

  private use(reader: TableReader | undefined): void {
    if (reader !== this.reader) void this.reader?.release();
    this.reader = reader;
  }

  private async read(signal: AbortSignal): Promise<Answer | undefined> {
    const { serial } = this;
    this.subject ??= this.readSubject();
    const { reader, moment, latest, ...facts } = await this.subject;
    if (signal.aborted) return undefined;
    this.use(reader);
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

  private async readSubject(): Promise<Subject> {
    await this.agents.ready;
    const { reader } = this.actions.agent().controller.data;
    const shown = await this.focus.shown();
    if (!shown) return { reader, moment: await this.fileMoment(), canWalk: false, canJump: false };
    const { key } = this.focus;
    const moment = momentOf(shown.log.tree, shown.branch, key);
    return {
      reader,
      moment,
      latest: key ? moment.changes : moment.data.writes.at(-1)?.changes,
      canWalk: true,
      canJump: nearestWrite(shown.turns, undefined, -1) !== undefined,
      unapplied: unappliedIn(shown),
    };
  }

  private async fileMoment(): Promise<Moment> {
    const { controller } = this.actions.agent();
    const snapshot = await controller.takeSnapshot(await controller.agent());
    if (!snapshot) throw new UserError(t`This agent has no database. Name a SQLite file under "database" in its file.`);
    return {
      label: t`The database file, which the next conversation starts from`,
      data: dataOn(snapshot),
    };
  }
}
