import type { SnapshotOptions } from '../../../../core/ports/engine';
import type { Address } from '../../connection/address';
import type { Session } from '../../connection/session';
import { attempt, briefly, type Copy } from '../copies';
import { availableOn, createExtension, isHarmless, missingExtension, reachesOutside } from '../extensions';
import type { SourceFacts } from '../manifests';
import { type Program, pipePrograms } from '../programs';
import { lendSearchPath } from './function-paths';
import { type LeftOut, leftOutOf } from './left-out';
import { requireRoom, tablesOf } from './preflight';
import { beginReading, patiently, reading } from './reading';
import { type Entry, restoreInto, SchemaArchive } from './schema-archive';
import { createLike, ownSettingsOf } from './settings';
import { growthOf, watching, yielding } from './watch';

interface Original {
  address: Address;
  facts: SourceFacts;
  /** What its copy should come to, for the progress and the disk. */
  bytes: number;
  /** The copy goes to a private server, whose disk can be seen from here. */
  isPrivate?: boolean;
}

interface Plan {
  /** The name under which pg_dump can join the holder's view of the data. */
  snapshot: string;
  extensions: { key: string; name: string; schema: string }[];
  leftOut: LeftOut[];
  /** The materialized views that have rows. */
  views: { key: string; name: string }[];
}

const dumpArgs = ['--format=custom', '--compress=0', '--no-acl', '--no-blobs', '--no-security-labels'];

/** Creates the draft, with the source's schema and its rows as of one moment. */
export async function fillFromSource(draft: Copy, original: Original, options: SnapshotOptions): Promise<void> {
  const { address, facts, bytes } = original;
  const ownSettings = await briefly(address, options.signal, ownSettingsOf);
  await createLike(draft, facts, options.signal, ownSettings);
  if (original.isPrivate) await requireRoom(draft, bytes, options.signal);
  await briefly(draft.server.addressOf(draft.name), options.signal, (copy) =>
    watching(growthOf(copy, bytes, options.onProgress), options.signal, async (signal) => {
      // The source is let go as soon as its rows have been read.
      const finish = await briefly(address, signal, async (holder) => {
        const plan = await planOn(holder, await availableOn(copy), draft.server.major);
        return watching(yielding(holder), signal, (unblocked) => load(draft, copy, address, plan, unblocked));
      });
      await finish(signal);
    }),
  );
}

/** Leaves the holder in the transaction whose view is copied. */
async function planOn(holder: Session, available: Map<string, boolean>, major: number): Promise<Plan> {
  await patiently(holder, async () => {
    const tables = await reading(holder, () => tablesOf(holder));
    // Before the view is fixed: a table that was truncated or rewritten after that would look empty.
    const lock = tables.length > 0 ? `LOCK ${tables.map((name) => `ONLY ${name}`).join()} IN ACCESS SHARE MODE` : '';
    await holder.batch(`${beginReading}; SET LOCAL search_path = ''; ${lock};
      SELECT set_config(name, '0', true) FROM pg_settings
      WHERE name IN ('statement_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout')`);
  });
  const snapshot = String((await holder.query('SELECT pg_export_snapshot()')).rows[0]?.[0]);
  const trusted = new Map([...(await availableOn(holder)), ...available]);
  const installed = await holder.objects<Plan['extensions'][number]>(`
    SELECT e.tableoid || ' ' || e.oid AS key, extname AS name, nspname AS schema
    FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace WHERE extname <> 'plpgsql'`);
  const unwanted = installed.flatMap(({ name }) =>
    isHarmless(name) || (trusted.get(name) && !reachesOutside(name)) ? [] : name,
  );
  const leftOut = await leftOutOf(holder, unwanted);
  const extensions = installed.filter(({ key }) => !leftOut.some((each) => each.key === key));
  const missing = extensions.find(({ name }) => !available.has(name));
  if (missing) throw missingExtension(missing.name, major);
  const views = await holder.objects<Plan['views'][number]>(`
    SELECT tableoid || ' ' || oid AS key, oid::regclass AS name FROM pg_class WHERE relkind = 'm' AND relispopulated`);
  return { snapshot, extensions, leftOut, views };
}

/** The tables and their rows. What it returns adds the indexes, triggers and materialized views. */
async function load(draft: Copy, copy: Session, address: Address, plan: Plan, signal: AbortSignal) {
  const excluded = plan.leftOut.flatMap(({ pattern }) =>
    pattern ? [`--exclude-table=${pattern}`, `--exclude-table-data=${pattern}`] : [],
  );
  const dump = (part: string): Program => ({
    path: draft.server.program('pg_dump'),
    args: [
      ...dumpArgs,
      '--no-subscriptions',
      '--lock-wait-timeout=10000',
      `--snapshot=${plan.snapshot}`,
      ...excluded,
      part,
    ],
    address,
  });
  const archive = await SchemaArchive.read(dump('--schema-only'), draft, signal);
  const kept = archive.without(new Set([...plan.leftOut, ...plan.extensions].map(({ key }) => key)));
  let waiting: Entry[] = [];
  for (const entry of archive.entries) {
    if (kept.has(entry)) {
      waiting.push(entry);
      continue;
    }
    const extension = plan.extensions.find(({ key }) => key === entry.key);
    const standIns = plan.leftOut.flatMap((each) => (each.entry === entry.key && each.standIn) || []);
    if (!extension && standIns.length === 0) continue;
    await archive.restore('pre-data', waiting, signal);
    waiting = [];
    if (extension) await createExtension(draft, extension, signal);
    for (const sql of standIns) await attempt(copy, sql);
  }
  await archive.restore('pre-data', waiting, signal);
  const takePathBack = await lendSearchPath(copy);
  await pipePrograms(dump('--section=data'), restoreInto(draft), signal);

  return async (signal: AbortSignal): Promise<void> => {
    await archive.restore('post-data', [...kept], signal);
    // One that cannot be computed here stays unpopulated, which the server tells whoever reads it.
    for (const { name } of [...kept].flatMap(({ key }) => plan.views.filter((view) => view.key === key)))
      await attempt(copy, `REFRESH MATERIALIZED VIEW ${name}`);
    await takePathBack();
  };
}
