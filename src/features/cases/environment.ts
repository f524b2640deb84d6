import { existsSync } from 'node:fs';
import { type TemporaryFolder, temporaryFolder } from '../../base/files/temporary-folder';
import { t } from '../../base/l10n';
import type { Schemas } from '../../base/problems';
import type { AddedEvent } from '../../conversation/controller';
import type { AssembledAgent, OpenAgent } from '../../conversation/open-agent';
import { defaultEngine, type StartingSnapshot } from '../../core/log/data-state';
import { numberOf } from '../../core/log/event-tree';
import type { EventBody, EventOf, LogEvent } from '../../core/log/events';
import { isServer } from '../../core/ports/database-source';
import { CaseAgent } from './run/case-agent';
import type { CaseRun } from './run/run-turns';

/** A run that has become one of the agent's conversations. */
export interface KeptRun {
  branch: string;
  key?: string;
}

/** How a conversation would start now, if that is on the same data as the run. It then counts as taken from there. */
async function ownStart(
  { controller }: OpenAgent,
  data: StartingSnapshot,
): Promise<Pick<EventOf<'start'>, 'data' | 'database'> | undefined> {
  const { database } = (await controller.check()).agent ?? {};
  // A case's copy of a server is never shared with conversations, since it holds a time.
  if (!database || !(isServer(database) ? data.isLive : existsSync(database.path))) return undefined;
  const own = await controller.takeSnapshot({ database }, { need: 'reading' }).catch(() => null);
  return own && (own.isLive || own.snapshot === data.snapshot) ? { data: own, database: database.name } : undefined;
}

/** What reading and running cases needs. A run's data lasts as long as this does, so the run can be kept later. */
export class CaseEnvironment {
  private folder: TemporaryFolder | undefined;

  constructor(
    readonly schemas: Schemas & { dispose(): Promise<void> },
    private readonly open: (agentFile: string, snapshotFolder: string) => AssembledAgent,
    private readonly cleanUpAfter: (snapshotFolder: string) => Promise<void>,
  ) {}

  openAgent(agentFile: string): CaseAgent {
    this.folder ??= temporaryFolder('cases');
    return new CaseAgent(this.open(agentFile, this.folder.path), this.folder.path, this.schemas);
  }

  /**
   * Copies a run into the agent's conversations. `key` is a place in the run, and the result has its key in the copy.
   */
  async keep(
    { tree, paths = [tree.path(tree.id)] }: CaseRun,
    name: string,
    into: OpenAgent,
    key?: string,
  ): Promise<KeptRun> {
    const events: LogEvent[] = [];
    for (const event of paths.flat().sort((a, b) => numberOf(a.id) - numberOf(b.id)))
      events.push(event.type === 'start' && event.data ? { ...event, ...(await ownStart(into, event.data)) } : event);
    const moved = (place: string, conversation: string): string => place.replace(tree.id, conversation);
    const added = await into.controller.add(async (conversation) => {
      await this.copySnapshots(events, into);
      const bodies = events.map(
        ({ id: _id, branch, at: _at, parent: _parent, ...body }): AddedEvent => ({
          ...('from' in body ? { ...body, from: moved(body.from, conversation) } : body),
          branch: moved(branch, conversation),
        }),
      );
      return [...bodies, { type: 'title', title: t`Test: ${name}` }];
    });
    const shown = tree.event(key?.split('.')[0] ?? '') ?? paths.at(-1)?.at(-1);
    return { branch: moved(shown?.branch ?? tree.id, added), key: key && moved(key, added) };
  }

  async dispose(): Promise<void> {
    // Synchronous, because an editor that is closing does not wait.
    this.folder?.remove();
    await Promise.all([this.folder && this.cleanUpAfter(this.folder.path), this.schemas.dispose()]);
  }

  private async copySnapshots(events: EventBody[], into: OpenAgent): Promise<void> {
    const caseAgent = this.openAgent(into.file);
    try {
      let engine = defaultEngine;
      for (const event of events) {
        if (event.type === 'start' && event.data) engine = event.data.engine;
        const changes =
          event.type === 'result' ? event.call.changes : event.type === 'changes' ? event.changes : undefined;
        const snapshot = event.type === 'start' ? event.data?.snapshot : changes?.snapshot;
        if (snapshot) await into.controller.data.importSnapshot({ engine, snapshot }, caseAgent.database);
      }
    } finally {
      await caseAgent.dispose();
    }
  }
}
