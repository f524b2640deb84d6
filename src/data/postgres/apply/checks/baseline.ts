import type { DataState } from '../../../../core/log/data-state';
import type { Changes } from '../../../../core/log/rows';
import type { ApplyPlan, ApplyStep } from '../../../../core/ports/engine';
import { readChanges } from '../../branch/read-changes';
import type { OpenState, States, Work } from '../../branch/states';
import type { Catalog } from '../../catalog/catalog';
import { isServerError } from '../../connection/errors';
import { Lookup } from '../source/lookup';
import { type Counts, checkRules, counting, rerun, type StatementResult, tableWithOid } from '../source/rerun';
import { type KeyedReads, keyedReads } from './keyed-reads';
import { type Parent, parentsOf } from './parents';
import { areSame, Variation } from './variation';

/** What the branch's own copy says, read before the source is locked. If the source differs, its data is the cause. */
export interface Baseline {
  catalog: Catalog;
  /** What `current_user` was in the branch. */
  role: string;
  parents: Parent[];
  /** By step, for those with SQL. */
  rehearsals: Map<string, Rehearsal>;
}

/** How a step's SQL comes out on the data that it first ran on. */
export interface Rehearsal extends Run {
  /** It wrote as many rows of each kind as were approved, and drew the same ids. */
  isReproduced: boolean;
  resultsAgain: StatementResult[];
  variation: Variation;
  keyedReads: KeyedReads;
}

interface Run {
  results: StatementResult[];
  counts: Counts;
  changes?: Changes;
  /** The tables that a query, an `authorize` or a trigger looked at, other than to write or to check a key. */
  read: string[];
  drawnFrom: string[];
}

export function readBaseline(states: States, plan: ApplyPlan, signal: AbortSignal): Promise<Baseline> {
  const work = async ({ session, catalog: readCatalog }: OpenState): Promise<Baseline> => {
    const catalog = await readCatalog();
    const role = String((await session.query('SELECT current_user')).rows[0]?.[0]);
    return { catalog, role, parents: await parentsOf(new Lookup(session), catalog, plan), rehearsals: new Map() };
  };
  return states.read(plan.from, work, signal);
}

export async function rehearse(states: States, plan: ApplyPlan, signal: AbortSignal): Promise<Baseline['rehearsals']> {
  const rehearsals: Baseline['rehearsals'] = new Map();
  let state = plan.from;
  for (const step of plan.steps) {
    const { changes } = step;
    if (step.statements || step.authorize) {
      const onCopy = <T>(work: Work<T>): Promise<T> =>
        states.write(state, (open) => open.session.within({ signal }, () => work(open)), signal);
      const run = (): Promise<Run> => onCopy((open) => runOn(open, state, step));
      const first = await run();
      const isSteady = !step.isCode && areSame(first.changes?.tables ?? [], changes?.tables ?? []);
      const second = isSteady ? first : await run();
      rehearsals.set(step.step, {
        ...first,
        isReproduced: areSame(outlineOf(first.changes), outlineOf(changes)),
        resultsAgain: second.results,
        variation: new Variation(changes, first.changes, second.changes),
        keyedReads: first.read.length > 0 ? await onCopy((open) => keyedReadsOf(open, step)) : new Map(),
      });
    }
    if (changes) state = { ...state, writes: [...state.writes, { step: step.step, changes }] };
  }
  return rehearsals;
}

async function runOn({ session, catalog: readCatalog }: OpenState, state: DataState, step: ApplyStep): Promise<Run> {
  const catalog = await readCatalog();
  await checkRules(session, step);
  const [results, counts] = await counting(session, catalog, () => rerun(session, step));
  const { rows: locks } = await session.query(`
    SELECT c.oid, relkind, format('%I.%I', nspname, relname)
    FROM pg_locks JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = relnamespace
    WHERE pid = pg_backend_pid() AND (relkind = 'S' OR relkind IN ('r', 'p') AND mode = 'AccessShareLock')`);
  return {
    results,
    counts,
    changes: await readChanges(session, catalog, state),
    read: locks.flatMap(([oid]) => tableWithOid(catalog, Number(oid)) ?? []),
    drawnFrom: locks.flatMap(([, kind, name]) => (kind === 'S' && name) || []),
  };
}

/** Empty if the plans that this takes are too slow, so that whole tables are locked. */
async function keyedReadsOf({ session, catalog }: OpenState, step: ApplyStep): Promise<KeyedReads> {
  const work = (): Promise<unknown> => checkRules(session, step).then(() => rerun(session, step));
  return keyedReads(session, await catalog(), work).catch((error: unknown) => {
    if (isServerError(error)) return new Map();
    throw error;
  });
}

function outlineOf(changes: Changes | undefined): unknown[] {
  const sequences = new Map(changes?.journal?.sequences.map(({ name, after }) => [name, after]));
  const rows = changes?.tables.flatMap(({ table, rows }) => rows.map(({ before, after }) => [table, !before, !after]));
  return [...(rows ?? []), ...sequences];
}
