import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ownerOnly } from '../../../base/files/file-modes';
import { writeWhole } from '../../../base/files/write-whole';
import type { SnapshotOptions } from '../../../core/ports/engine';
import type { Address } from '../connection/address';
import type { Session } from '../connection/session';
import type { FoundSource } from '../connection/sources';
import { complete, copyOn, exists, publish, type SnapshotParts, withDraft } from './copies';
import { digestOf, type Fingerprint, readFingerprint, schemaPartOf, smallBytes } from './fingerprint';
import type { Manifests, SourceFacts } from './manifests';
import { fillFromSource } from './source/fill-from-source';
import { preflight } from './source/preflight';
import { patiently } from './source/reading';

/** Takes copies of the user's database, and knows when an earlier one still serves. */
export class SourceCopies {
  constructor(
    private readonly parts: SnapshotParts,
    private readonly manifests: Manifests,
  ) {}

  /** The snapshot of the latest copy, unless the source has outgrown it. */
  async latest(
    { source, address }: FoundSource,
    facts: SourceFacts,
    signal?: AbortSignal,
  ): Promise<string | undefined> {
    const place = await this.parts.servers.placeFor(source, facts.major);
    const [latest] = (await this.manifests.ids())
      .flatMap((id) => {
        const { taken, ...rest } = this.manifests.find(id) ?? { taken: undefined };
        return taken && isDeepStrictEqual(rest, { spotter: 1, kind: 'copy', source: facts, place })
          ? { id, taken }
          : [];
      })
      .sort((first, second) => second.taken.at.localeCompare(first.taken.at));
    if (!latest || latest.taken.lastApply !== (await this.lastApply(address))) return undefined;
    const now = await this.parts.sessions.use(address, fingerprintToCopy, signal);
    const then = latest.taken.fingerprint;
    if (now.bytes <= smallBytes ? now.text !== then : schemaPartOf(now.text) !== schemaPartOf(then)) return undefined;
    await this.manifests.renew(latest.id);
    return (await exists(copyOn(await this.parts.servers.open(place), latest.id))) ? latest.id : undefined;
  }

  /** Gives the snapshot a copy. `instead` is asked once it is this process's turn, and can name one that will do. */
  async take(
    snapshot: string,
    { source, address }: FoundSource,
    facts: SourceFacts,
    options: SnapshotOptions,
    instead: () => Promise<string | undefined>,
  ): Promise<string> {
    const { servers, sessions } = this.parts;
    const { signal } = options;
    options.onProgress?.(0);
    const bytes = await sessions.use(address, (session) => preflight(session, facts, source.maxCopyGB), signal);
    const place = await servers.placeFor(source, facts.major);
    return withDraft(await servers.open(place), digestOf([facts.name, facts.role]), signal, async (draft) => {
      const other = await instead();
      if (other) return other;
      // Both are read before the rows, so that whatever is written meanwhile counts as a change.
      const lastApply = await this.lastApply(address);
      const fingerprint = (await sessions.use(address, fingerprintToCopy, signal)).text;
      const taken = { at: new Date().toISOString(), bytes, fingerprint, lastApply };
      await fillFromSource(draft, { address, facts, bytes, isPrivate: 'major' in place }, options);
      await complete(draft, signal);
      await this.manifests.write(snapshot, { spotter: 1, kind: 'live', source: facts });
      await publish(draft, snapshot);
      await this.manifests.write(snapshot, { spotter: 1, kind: 'copy', source: facts, place, taken });
      options.onProgress?.(1);
      return snapshot;
    });
  }

  noteApplied(address: Address): Promise<void> {
    return writeWhole(this.markOf(address), randomUUID(), ownerOnly);
  }

  private lastApply(address: Address): Promise<string> {
    return readFile(this.markOf(address), 'utf8').catch(() => '');
  }

  /** By the database's own name, since two agents can know one server by different hosts. */
  private markOf({ dbname = '' }: Address): string {
    return join(this.parts.snapshotFolder, `applied-${digestOf(dbname).slice(0, 12)}`);
  }
}

function fingerprintToCopy(session: Session): Promise<Fingerprint> {
  return patiently(session, () => readFingerprint(session));
}
