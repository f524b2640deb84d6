import * as vscode from 'vscode';
import { type Moment, momentOf, type PageChoice, pageSize, tablesView } from '../conversation/views/data';
import { userTables } from '../core/cells';
import { messageOf, UserError } from '../core/errors';
import { t } from '../core/l10n';
import type { DatabaseRequest, DatabaseUpdate } from '../webview/database/protocol';
import type { Actions } from './actions';
import type { Agents } from './agents';
import { coalesce } from './coalesce';
import { type Focus, unappliedIn } from './focus';
import { WebPage } from './web-page';

/** The Database view: the tables as of the selected step. */
export class DatabaseView implements vscode.WebviewViewProvider, vscode.Disposable {
  private open: { view: vscode.WebviewView; page: WebPage<DatabaseRequest, DatabaseUpdate> } | undefined;
  private wanted: PageChoice = { offset: 0 };
  private lastChanges: Moment['changes'];
  private readonly subscriptions: vscode.Disposable[];
  private readonly refresh = coalesce(40, async () => {
    if (!this.open?.view.visible) return;
    const update = await this.read().catch((error: unknown) => ({ message: messageOf(error) }));
    this.open?.page.update(update);
  });

  constructor(
    private readonly agents: Agents,
    private readonly focus: Focus,
    private readonly actions: Actions,
  ) {
    this.subscriptions = [
      vscode.window.registerWebviewViewProvider('spotter.database', this),
      agents.onDidChange(({ change }) => change?.kind !== 'delta' && this.refresh()),
      focus.onDidMove(this.refresh),
    ];
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const page = new WebPage<DatabaseRequest, DatabaseUpdate>(view.webview, this.agents.host.root, 'database', {
      onReady: this.refresh,
      onRequest: (request) => {
        if (request.type === 'walk') return this.actions.walk(request.by);
        if (request.type === 'apply') return vscode.commands.executeCommand('spotter.apply');
        this.wanted = request;
        return this.refresh();
      },
    });
    this.open = { view, page };
    view.onDidDispose(() => {
      this.open = undefined;
    });
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private async read(): Promise<DatabaseUpdate> {
    await this.agents.ready;
    const { controller } = this.actions.agent();
    const shown = await this.focus.shown();
    const moment = shown ? momentOf(shown.log.tree, shown.branch, this.focus.key) : await this.fileMoment();
    // A step opens on the rows that it changed, and the end on the last that any did, unless their table is shown.
    const changes = this.focus.key ? moment.changes : moment.data.writes.at(-1)?.changes;
    const changed = userTables(changes).map(({ table }) => table);
    if (changes !== this.lastChanges && changed.length > 0 && !changed.includes(this.wanted.table ?? ''))
      this.wanted = { table: this.focus.key ? undefined : changed[0], offset: 0 };
    this.lastChanges = changes;
    const view = await tablesView(controller.ports.database, moment, this.wanted);
    this.wanted = { table: view.grid?.table, offset: view.offset, changesOnly: view.changesOnly };
    return { view, pageSize, canWalk: shown !== undefined, unapplied: unappliedIn(shown) };
  }

  private async fileMoment(): Promise<Moment> {
    const { controller } = this.actions.agent();
    const image = await controller.takeImage(await controller.agent());
    if (!image) throw new UserError(t`This agent has no database. Name a SQLite file under "database" in its file.`);
    return {
      label: t`The database file, which the next conversation starts from`,
      data: { image: image.image, writes: [] },
    };
  }
}
