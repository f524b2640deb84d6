import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { t } from '../../base/l10n';
import type { Schemas } from '../../base/problems';
import type { OpenAgent } from '../../compose';
import type { EventBody, EventOf } from '../../core/log/events';
import { Bench } from './run/bench';
import type { Played } from './run/play';
import { writeWhole } from './write-file';

/** A run that has become one of the agent's conversations. */
export interface Kept {
  branch: string;
  key?: string;
}

export function imageFile(folder: string, image: string): string {
  return join(folder, `${image}.sqlite`);
}

/** How a conversation would start now, if the agent's database is there and can be read. */
async function ownStart({ controller }: OpenAgent): Promise<Pick<EventOf<'start'>, 'data' | 'database'> | undefined> {
  const { database } = (await controller.ports.load()).agent ?? {};
  if (!database || !existsSync(database.path)) return undefined;
  const data = await controller.takeImage({ database }).catch(() => null);
  return data ? { data, database: database.name } : undefined;
}

/** What reading and running cases needs. A run's data lasts as long as this does, so the run can be kept later. */
export class Workshop {
  private folder: string | undefined;

  constructor(
    readonly schemas: Schemas & { dispose(): Promise<void> },
    private readonly open: (agentFile: string, imageFolder: string) => OpenAgent,
  ) {}

  bench(agentFile: string): Bench {
    return new Bench(this.open(agentFile, this.imageFolder()));
  }

  /** Gives the benches an image of the agent's own. */
  async borrow(image: string, from: OpenAgent): Promise<void> {
    await writeWhole(imageFile(this.imageFolder(), image), { copyOf: imageFile(from.imageFolder, image) });
  }

  /** Copies a run into the agent's conversations. `key` is a place in the run, and comes back as the same in the copy. */
  async keep({ tree }: Played, name: string, into: OpenAgent, key?: string): Promise<Kept> {
    const { store } = into.controller.ports;
    const own = await ownStart(into);
    // Data that equals the user's file counts as taken from it.
    const events = tree
      .path(tree.id)
      .map((event) =>
        event.type === 'start' && own && event.data?.image === own.data?.image ? { ...event, ...own } : event,
      );
    await store.prepare();
    for (const event of events) {
      const image = event.type === 'start' ? event.data?.image : event.type === 'result' && event.call.changes?.image;
      if (!image || existsSync(imageFile(into.imageFolder, image))) continue;
      await writeWhole(imageFile(into.imageFolder, image), { copyOf: imageFile(this.imageFolder(), image) });
    }
    const log = await store.create();
    const { id } = log.tree;
    const moved = (place: string): string => place.replace(tree.id, id);

    const release = await log.lock();
    try {
      for (const { id: _id, branch: _branch, at: _at, parent, ...rest } of events) {
        const body: EventBody = 'from' in rest ? { ...rest, from: moved(rest.from) } : rest;
        log.append(id, body, parent && moved(parent));
      }
      log.append(id, { type: 'title', title: t`Test: ${name}` }, null);
    } finally {
      release();
    }
    return { branch: id, key: key && moved(key) };
  }

  async dispose(): Promise<void> {
    // At once, since an editor that is closing does not wait.
    if (this.folder) rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    await this.schemas.dispose();
  }

  private imageFolder(): string {
    this.folder ??= mkdtempSync(join(tmpdir(), 'spotter-cases-'));
    return this.folder;
  }
}
