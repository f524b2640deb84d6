import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { SnapshotOptions } from '../../../core/ports/engine';
import type { Address } from '../connection/address';
import { localeOfScript } from '../scripts/frame';
import type { Place } from '../server/copy-server';
import { type Copy, complete, copyOn, exists, publish, type SnapshotParts, withDraft } from './copies';
import type { Manifest, Manifests } from './manifests';
import { cloneStart, fillFromScript } from './script/fill-from-script';
import type { Script } from './script/statements';
import { fillFromSource } from './source/fill-from-source';
import { createLike } from './source/settings';

/** All that it takes to make a script's copy. */
interface Recipe {
  manifest: Manifest & { place: Place };
  script: Script;
  /** A source with no tables, whose schemas, types and extensions the script may count on. */
  emptySource?: Address;
}

/** Makes the copies that scripts describe. */
export class ScriptCopies {
  constructor(
    private readonly parts: SnapshotParts,
    private readonly manifests: Manifests,
    private readonly copyOf: (snapshot: string, signal?: AbortSignal) => Promise<Copy>,
  ) {}

  /** Does nothing if the copy is there. */
  async make(snapshot: string, recipe: Recipe, { signal, onProgress }: SnapshotOptions): Promise<void> {
    const { manifest, script, emptySource } = recipe;
    const copy = copyOn(await this.parts.servers.open(manifest.place), snapshot);
    const isMade = async (): Promise<boolean> => {
      await this.manifests.renew(snapshot);
      return isDeepStrictEqual(this.manifests.find(snapshot)?.place, manifest.place) && exists(copy);
    };
    if (await isMade()) return;
    onProgress?.(0);
    const base = manifest.from ? await this.copyOf(manifest.from, signal) : undefined;
    await withDraft(copy.server, snapshot, signal, async (draft) => {
      if (await isMade()) return;
      const [facts, locale] = [manifest.source, localeOfScript(script.text)];
      if (base) await cloneStart(draft, base, signal);
      else if (facts && emptySource) await fillFromSource(draft, { address: emptySource, facts, bytes: 0 }, { signal });
      else if (facts) await createLike(draft, facts, signal);
      else await draft.server.create(draft.name, locale && { locale });
      await fillFromScript(draft, script, manifest.now, signal);
      await complete(draft, signal);
      await this.manifests.write(snapshot, { ...manifest, edition: randomUUID() }, script.text);
      await publish(draft, snapshot);
      onProgress?.(1);
    });
  }
}
