import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { ApplyPlan } from '../../../core/ports/engine';
import { lockKeys } from '../advisory-locks';
import { type States, snapshotOf } from '../branch/states';
import { type Address, nameOf } from '../connection/address';
import type { Session } from '../connection/session';
import { runScript } from '../snapshots/script/run-script';
import type { Snapshots } from '../snapshots/snapshots';
import { hasTables } from '../snapshots/source/preflight';
import { seedRowsSql } from './seed-rows';

/** The agent file names a variable, which can hold another URL today. */
export function requireOrigin(snapshots: Snapshots, address: Address, { from }: ApplyPlan): void {
  const [began, now] = [snapshots.manifestOf(snapshotOf(from)).source?.name, nameOf(address)];
  if (began === now) return;
  throw new UserError(
    t`This conversation began on ${began ?? t`another database`}, and the agent file now names ${now}. Nothing was written. Name that database again, or save the branch as a SQL script.`,
  );
}

/** Whether the branch's tables are still only in its copy, where the setup script made them. */
export async function needsSetup(snapshots: Snapshots, session: Session, { from }: ApplyPlan): Promise<boolean> {
  const isFirstApply = from.writes.length === 0 && snapshots.manifestOf(snapshotOf(from)).kind === 'setup';
  return isFirstApply && !(await hasTables(session));
}

/** Runs the script as the snapshot has it, in a transaction of its own. False if the source has its tables. */
export async function setUp(
  { snapshots, states }: { snapshots: Snapshots; states: States },
  session: Session,
  plan: ApplyPlan,
  signal: AbortSignal,
): Promise<boolean> {
  if (!(await needsSetup(snapshots, session, plan))) return false;
  const snapshot = snapshotOf(plan.from);
  const { server } = await snapshots.copyOf(snapshot, signal);
  const after = await states.read(plan.from, seedRowsSql, signal);
  // Two first applies must not both add the script's rows.
  await session.batch(`BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(${lockKeys.setup})`);
  const script = !(await hasTables(session)) && snapshots.scriptOf(snapshot);
  if (script)
    await runScript(server.program('psql'), session.address, script, { singleTransaction: true, after, signal });
  await session.batch('ROLLBACK');
  return Boolean(script);
}
