import { existsSync, readFileSync, statSync } from 'node:fs';
import { mkdir, readdir, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import * as v from 'valibot';
import { codeOf, messageOf, UserError } from '../../../base/errors';
import { ownerOnly, ownerOnlyFolder } from '../../../base/files/file-modes';
import { isLocked, tryLock } from '../../../base/files/lock';
import { writeWhole } from '../../../base/files/write-whole';
import { t } from '../../../base/l10n';
import { Locale, Place } from '../server/copy-server';
import { manifestIds } from '../server/garbage';

const version = 1;
const suffix = '.postgres.json';
const isId = (text: string): boolean => /^[0-9a-f]{64}$/.test(text);

/** What a snapshot is. It never holds a password, nor a URL that would connect. */
export const Manifest = v.object({
  spotter: v.literal(version),
  /** A `live` one becomes a `copy` when it meets a write. `setup` is a script that ran for a source with no tables. */
  kind: v.picklist(['live', 'copy', 'script', 'setup']),
  /** Absent for a `script`. */
  source: v.optional(
    v.object({
      /** As `nameOf` gives it. */
      name: v.string(),
      role: v.string(),
      /** The role's own, with "$user" resolved. */
      searchPath: v.string(),
      /** The time zone and the like. */
      settings: v.record(v.string(), v.string()),
      major: v.number(),
      locale: Locale,
    }),
  ),
  /** For a script: the snapshot that it runs on, and the time that it sees. */
  from: v.optional(v.string()),
  now: v.optional(v.string()),
  /** Where its copy is. Absent until it has one. */
  place: v.optional(Place),
  /** For a script: new each time that its copy is made. */
  edition: v.optional(v.string()),
  /** For a `copy`. `lastApply` is the source's mark from before the rows were read. */
  taken: v.optional(v.object({ at: v.string(), bytes: v.number(), fingerprint: v.string(), lastApply: v.string() })),
});
export type Manifest = v.InferOutput<typeof Manifest>;
export type SourceFacts = NonNullable<Manifest['source']>;

/** The files of a folder's snapshots: `<id>.postgres.json`, `<id>.sql` if a script makes it, and `<id>.<pid>.lock`. */
export class Manifests {
  private readonly known = new Map<string, { stamp: string; manifest: Manifest }>();

  constructor(private readonly folder: string) {}

  /** Costs one `stat` once it is known, which notices what another process has written since. */
  read(id: string): Manifest {
    const path = this.pathOf(id, suffix);
    try {
      const { ino, mtimeMs, size } = statSync(path);
      const stamp = `${ino} ${mtimeMs} ${size}`;
      const known = this.known.get(id);
      if (known?.stamp === stamp) return known.manifest;
      const manifest = parse(path, readFileSync(path, 'utf8'));
      this.known.set(id, { stamp, manifest });
      return manifest;
    } catch (error) {
      if (error instanceof UserError) throw error;
      throw new UserError(() =>
        codeOf(error) === 'ENOENT'
          ? t`This conversation's snapshot, ${path}, is missing. Start a new conversation.`
          : t`This conversation's snapshot, ${path}, cannot be read (${messageOf(error)}). Check its permissions.`,
      );
    }
  }

  /** Undefined for one that is missing or cannot be used. */
  find(id: string): Manifest | undefined {
    try {
      return this.read(id);
    } catch {
      return undefined;
    }
  }

  ids(): Promise<string[]> {
    return manifestIds(this.folder).catch(() => []);
  }

  /** Checking an agent file can make a snapshot before the store has made its folder private and ignored by git. */
  async prepare(): Promise<void> {
    if (existsSync(this.folder)) return;
    await this.makeFolder();
    await writeWhole(join(this.folder, '.gitignore'), '*\n');
  }

  async write(id: string, manifest: Manifest, script?: string): Promise<void> {
    await this.makeFolder();
    await this.markTaken(id);
    if (script !== undefined) await writeWhole(this.scriptPath(id), script, ownerOnly);
    await writeWhole(this.pathOf(id, suffix), JSON.stringify(v.parse(Manifest, manifest)), ownerOnly);
  }

  /** Clean-up spares new files, which gives a conversation time to name the snapshot in its log. */
  async renew(id: string): Promise<void> {
    if (!existsSync(this.pathOf(id, suffix))) return;
    await this.markTaken(id);
    const now = new Date();
    for (const path of [this.pathOf(id, suffix), this.scriptPath(id)])
      await utimes(path, now, now).catch(() => undefined);
  }

  scriptPath(id: string): string {
    return this.pathOf(id, '.sql');
  }

  /** The lock is never released. Once its process has ended, clean-up knows that no log is about to name the snapshot. */
  private async markTaken(id: string): Promise<void> {
    try {
      tryLock(this.pathOf(id, `.${process.pid}.lock`));
    } catch {
      // A snapshot with no lock is spared for as long as it is new.
    }
    for (const name of await readdir(this.folder).catch(() => [])) {
      const path = join(this.folder, name);
      if (name.startsWith(id) && name.endsWith('.lock') && !isLocked(path)) await rm(path, { force: true });
    }
  }

  /** A failure is reported by the write that follows. */
  private async makeFolder(): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: ownerOnlyFolder }).catch(() => undefined);
  }

  private pathOf(id: string, ending: string): string {
    // The id comes from a log, and must not lead out of the folder.
    if (isId(id)) return join(this.folder, id + ending);
    throw new UserError(() => t`This conversation's log is damaged: "${id}" is no snapshot. Start a new conversation.`);
  }
}

function parse(path: string, text: string): Manifest {
  let stored: { spotter?: unknown } | null = null;
  try {
    stored = JSON.parse(text);
    return v.parse(Manifest, stored);
  } catch {
    throw new UserError(() =>
      Number(stored?.spotter) > version
        ? t`This conversation's snapshot, ${path}, was written by a newer Spotter. Update Spotter.`
        : t`This conversation's snapshot, ${path}, is damaged. Start a new conversation.`,
    );
  }
}
