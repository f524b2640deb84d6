import { randomBytes } from 'node:crypto';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { StartingSnapshot } from '../../../core/log/data-state';
import type { ServerSource } from '../../../core/ports/database-source';
import type { SetupOptions, SnapshotOptions } from '../../../core/ports/engine';
import type { Address } from '../connection/address';
import type { Session } from '../connection/session';
import { mayReadClock } from '../scripts/frame';
import type { Place } from '../server/copy-server';
import { type Copy, copyOn, exists, type SnapshotParts } from './copies';
import { digestOf, fingerprintIfFree, schemaPartOf } from './fingerprint';
import { type Manifest, Manifests, type SourceFacts } from './manifests';
import { readScript } from './script/statements';
import { ScriptCopies } from './script-copies';
import { hasTables, preflight } from './source/preflight';
import { reading } from './source/reading';
import { factsOf } from './source/settings';
import { SourceCopies } from './source-copies';

export type { Copy, Manifest };

/** Takes snapshots, and finds the database that holds each. */
export class Snapshots {
  private readonly manifests: Manifests;
  private readonly sourceCopies: SourceCopies;
  private readonly scriptCopies: ScriptCopies;
  private readonly disposed = new AbortController();
  private readonly underWay = new Set<Promise<unknown>>();
  /** Where the agent file wants its copies, for a snapshot that was imported and so has no place of its own. */
  private wanted: Pick<ServerSource, 'scratchUrlEnv'> = {};

  constructor(private readonly parts: SnapshotParts) {
    this.manifests = new Manifests(parts.snapshotFolder);
    this.sourceCopies = new SourceCopies(parts, this.manifests);
    this.scriptCopies = new ScriptCopies(parts, this.manifests, (id, signal) => this.copyOf(id, signal));
  }

  take(source: ServerSource & SetupOptions, options: SnapshotOptions = {}): Promise<StartingSnapshot> {
    return this.untilDisposed(options.signal, async (signal) => {
      const address = await this.addressOf(source);
      if (!address) return this.takeScript(source, { ...options, signal });
      const facts = await this.ask(address, factsOf, signal);
      if (source.setup && !(await this.ask(address, hasTables, signal)))
        return this.takeScript(source, { ...options, signal }, { address, facts });
      const id = randomBytes(32).toString('hex');
      if (options.need === 'reading') {
        const fingerprint = (await this.parts.sessions.use(address, fingerprintIfFree, signal)) ?? '';
        await this.manifests.write(id, { spotter: 1, kind: 'live', source: facts });
        return { engine: 'postgres', snapshot: id, bytes: 0, fingerprint, isLive: true };
      }
      const found = { source, address };
      const shared = async () =>
        options.need === 'fresh' ? undefined : this.sourceCopies.latest(found, facts, signal);
      const snapshot =
        (await shared()) ?? (await this.sourceCopies.take(id, found, facts, { ...options, signal }, shared));
      const { bytes = 0, fingerprint = '', at: takenAt } = this.manifests.read(snapshot).taken ?? {};
      return { engine: 'postgres', snapshot, bytes, fingerprint, takenAt };
    });
  }

  async requireCopyable(source: ServerSource): Promise<void> {
    const address = await this.addressOf(source);
    if (!address) return;
    const facts = await this.ask(address, factsOf);
    await this.parts.sessions.use(address, (session) => preflight(session, facts, source.maxCopyGB));
    await this.parts.servers.placeFor(source, facts.major);
  }

  /** Undefined while a table is locked. A source that is only a script changes with its text. */
  async fingerprint(source: ServerSource): Promise<string | undefined> {
    const address = await this.addressOf(source);
    if (address) return this.parts.sessions.use(address, fingerprintIfFree);
    return source.setup && digestOf((await readScript(source.setup)).text);
  }

  /** The snapshot that has the source's tables, if `setup` makes them. Otherwise the source itself has them. */
  async madeBySetup(source: ServerSource): Promise<StartingSnapshot | undefined> {
    const address = await this.addressOf(source);
    if (address && (!source.setup || (await this.ask(address, hasTables)))) return undefined;
    await this.manifests.prepare();
    return this.take(source, { need: 'reading' });
  }

  manifestOf(snapshot: string): Manifest {
    return this.manifests.read(snapshot);
  }

  /** The path of the script that made the snapshot, if one did. It may have run on `from`, or on an empty source. */
  scriptOf(snapshot: string): string | undefined {
    const { kind } = this.manifests.read(snapshot);
    return kind === 'script' || kind === 'setup' ? this.manifests.scriptPath(snapshot) : undefined;
  }

  /** Keeps a script as a snapshot, unless the folder has that one. Its copy is made when it is first needed. */
  async import(snapshot: string, scriptPath: () => Promise<string>): Promise<void> {
    if (this.manifests.find(snapshot)) return this.manifests.renew(snapshot);
    const { text } = await readScript(await scriptPath());
    await this.manifests.write(snapshot, { spotter: 1, kind: 'script' }, text);
  }

  /** The user's own database, for as long as the snapshot has no copy. */
  async liveSourceOf(snapshot: string): Promise<Address | undefined> {
    const { kind, source } = this.manifests.read(snapshot);
    return source && kind === 'live' ? this.parts.sources.named(source.name).address : undefined;
  }

  /** A live snapshot gets a copy now, and keeps it: its agent has been given a tool that writes. */
  async copyOf(snapshot: string, signal?: AbortSignal): Promise<Copy> {
    const manifest = this.manifests.read(snapshot);
    const copy = manifest.place && copyOn(await this.parts.servers.open(manifest.place), snapshot, manifest.edition);
    if (copy && (await this.isThere(copy, signal))) return copy;
    await this.untilDisposed(signal, (signal) => this.makeCopy(snapshot, manifest, signal));
    return this.copyOf(snapshot, signal);
  }

  /** The source has been written to, so its next snapshot needs a new copy. */
  noteApplied(address: Address): Promise<void> {
    return this.sourceCopies.noteApplied(address);
  }

  /** Stops the copies that are being made, and waits until they have been dropped. */
  async dispose(): Promise<void> {
    this.disposed.abort();
    await Promise.allSettled(this.underWay);
  }

  private async takeScript(
    source: ServerSource & SetupOptions,
    options: SnapshotOptions,
    empty?: { address: Address; facts: SourceFacts },
  ): Promise<StartingSnapshot> {
    const { setup, from } = source;
    if (!setup) throw new Error('A source has a URL or a setup script.');
    const script = await readScript(setup);
    const now = from || mayReadClock(script.text) ? source.now : undefined;
    const fingerprint = empty ? ((await this.fingerprint(source)) ?? '') : digestOf(script.text);
    const snapshot = digestOf([script.text, from, now, empty && [empty.facts, schemaPartOf(fingerprint)]]);
    const place = await this.placeFor(source, from, empty?.facts, options.signal);
    const manifest = { spotter: 1, kind: empty ? 'setup' : 'script', source: empty?.facts, from, now, place } as const;
    await this.scriptCopies.make(snapshot, { manifest, script, emptySource: empty?.address }, options);
    return { engine: 'postgres', snapshot, bytes: Buffer.byteLength(script.text), fingerprint };
  }

  private async makeCopy(snapshot: string, manifest: Manifest, signal: AbortSignal): Promise<void> {
    const { kind, source, from } = manifest;
    if (kind === 'script' || kind === 'setup') {
      const place = manifest.place ?? (await this.placeFor(this.wanted, from, source, signal));
      const script = await readScript(this.manifests.scriptPath(snapshot));
      return this.scriptCopies.make(snapshot, { manifest: { ...manifest, place }, script }, { signal });
    }
    if (kind === 'copy' || !source) {
      throw new UserError(
        () =>
          t`This conversation's copy of ${source?.name ?? ''} is no longer on the server for copies, as happens when a folder is moved to another computer. Start a new conversation, which takes a new copy.`,
      );
    }
    const found = this.parts.sources.named(source.name);
    const another = async () => (this.manifests.read(snapshot).place ? snapshot : undefined);
    await this.sourceCopies.take(snapshot, found, await this.ask(found.address, factsOf, signal), { signal }, another);
  }

  /** A clone has to be on the server of its original. */
  private async placeFor(
    wanted: Pick<ServerSource, 'scratchUrlEnv'>,
    from: string | undefined,
    facts: SourceFacts | undefined,
    signal: AbortSignal | undefined,
  ): Promise<Place> {
    if (from) await this.copyOf(from, signal);
    return (from && this.manifests.read(from).place) || this.parts.servers.placeFor(wanted, facts?.major);
  }

  /** Free while the pool has a session on the copy, and otherwise it opens the one that the step needs next. */
  private async isThere(copy: Copy, signal: AbortSignal | undefined): Promise<boolean> {
    try {
      return await this.parts.sessions.use(copy.server.addressOf(copy.name), async () => true, signal);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // If it is there, whatever kept the session from it is for the step to report.
      return exists(copy);
    }
  }

  private addressOf(source: ServerSource): Promise<Address | undefined> {
    this.wanted = { scratchUrlEnv: source.scratchUrlEnv };
    return this.parts.sources.addressOf(source);
  }

  private ask<T>(address: Address, question: (session: Session) => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.parts.sessions.use(address, (session) => reading(session, () => question(session)), signal);
  }

  private untilDisposed<T>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const done = work(AbortSignal.any([this.disposed.signal, ...(signal ? [signal] : [])]));
    this.underWay.add(done);
    return done.finally(() => this.underWay.delete(done));
  }
}
