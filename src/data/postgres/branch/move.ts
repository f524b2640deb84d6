import { createHash } from 'node:crypto';
import { memoByObject } from '../../../base/memo';
import type { DataState } from '../../../core/log/data-state';
import type { Changes, Journal, TableChanges } from '../../../core/log/rows';
import { invert, mergeChanges } from '../../merge-changes';
import { type Catalog, ownSchema } from '../catalog/catalog';
import { ignoreClock } from '../clock/functions';
import type { Session } from '../connection/session';
import { resetSequences } from './capture';
import { replaceRows } from './replace-rows';

/* A copy stores the steps that it holds, so that any process can undo them, and a crash cannot part them from the rows. */

export interface Step {
  tables: TableChanges[];
  sequences: Journal['sequences'];
}

export function stepOf({ tables, journal }: Changes): Step {
  return { tables, sequences: journal?.sequences ?? [] };
}

/** By content, since conversations that are kept in memory can give one id to different steps. */
export const digestOf = memoByObject((changes: Changes) =>
  createHash('sha256')
    .update(JSON.stringify(stepOf(changes)))
    .digest('base64url')
    .slice(0, 22),
);

/** What `readPosition` gives in a copy that holds the state. */
export function positionOf({ writes }: DataState): string {
  return writes.map(({ changes }) => digestOf(changes)).join(' ');
}

export const readPosition = `SELECT coalesce(string_agg(digest, ' ' ORDER BY depth), '') FROM ${ownSchema}.position`;

/** Undoes the steps that the state lacks and redoes its own, in one transaction. `from` is the copy's position. */
export async function move(session: Session, catalog: Catalog, from: string, state: DataState): Promise<void> {
  const held = from.split(' ');
  const parting = state.writes.findIndex(({ changes }, at) => digestOf(changes) !== held[at]);
  const shared = parting < 0 ? state.writes.length : parting;
  const added = state.writes.slice(shared).map(({ changes }) => changes);
  const [, , , removed] = await session.batch(`BEGIN; SET LOCAL session_replication_role = replica; ${ignoreClock};
    WITH gone AS (DELETE FROM ${ownSchema}.position WHERE depth > ${shared} RETURNING *)
    SELECT step FROM gone ORDER BY depth DESC`);
  const undone = (removed?.rows ?? []).map(([step]) => inverseOf(JSON.parse(step ?? '')));
  await takeSteps(session, catalog, [...undone, ...added.map(stepOf)]);
  if (added.length > 0) {
    await session.query(
      `INSERT INTO ${ownSchema}.position SELECT ${shared} + place, digest, step
      FROM unnest($1::text[], $2::text[]) WITH ORDINALITY added(digest, step, place)`,
      [added.map(digestOf), added.map((changes) => JSON.stringify(stepOf(changes)))],
    );
  }
  await session.batch(`${resetSequences}; COMMIT`);
}

export async function takeSteps(session: Session, catalog: Catalog, steps: Step[]): Promise<void> {
  await replaceRows(session, catalog, mergeChanges(steps)?.tables ?? []);
  const positions = new Map(
    steps.flatMap(({ sequences }) => sequences.map(({ name, after }) => [name, after] as const)),
  );
  if (positions.size === 0) return;
  await session.query(
    `UPDATE ${ownSchema}.sequences SET last = (value->>'last')::bigint, is_called = (value->>'isCalled')::boolean
    FROM json_each($1) WHERE name = key`,
    [JSON.stringify(Object.fromEntries(positions))],
  );
}

export function inverseOf({ tables, sequences }: Step): Step {
  return {
    tables: tables.toReversed().map(invert),
    sequences: sequences.toReversed().map(({ name, before, after }) => ({ name, before: after, after: before })),
  };
}
