import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { DataState } from '../../../core/log/data-state';
import type { Changes } from '../../../core/log/rows';
import { mergeChanges } from '../../merge-changes';
import { resetSequences } from '../branch/capture';
import { digestOf, inverseOf, type Step, stepOf, takeSteps } from '../branch/move';
import { readChanges } from '../branch/read-changes';
import { type Catalog, ownSchema } from '../catalog/catalog';
import { holdTimeInClone } from '../clock/clock';
import { ignoreClock } from '../clock/functions';
import { isServerError } from '../connection/errors';
import type { Session } from '../connection/session';
import { hasClient } from './clients';
import type { Baseline } from './escapes';

/** lock_not_available and deadlock_detected. */
const lockCodes = ['55P03', '40P01'];

/** Reads and moves a clone's rows. Its steps are kept in memory, since a clone does not outlive its process. */
export class CloneRows {
  /** `held` is what the clone has, but for the rows in its log. */
  constructor(
    private readonly catalog: Catalog,
    private readonly baseline: Baseline,
    private held: DataState,
  ) {}

  async changes(session: Session, since: DataState): Promise<Changes | undefined> {
    await this.takeLog(session);
    if (this.sharedWith(since) < since.writes.length) throw new Error('The clone has not held this state.');
    const steps = this.held.writes.slice(since.writes.length).map(({ changes }) => changes);
    const changes = steps.length === 1 ? steps[0] : mergeChanges(steps);
    // The caller's next state has them as one step.
    if (changes) this.held = withStep(since, changes);
    return changes;
  }

  async holds(session: Session, state: DataState): Promise<boolean> {
    await this.takeLog(session);
    return !mergeChanges(this.stepsTo(state));
  }

  /** A lock that code holds is a UserError, and leaves the clone as it was. */
  async moveTo(session: Session, state: DataState): Promise<void> {
    if (state.now && state.now !== this.held.now) await holdTimeInClone(session, state.now);
    if ((await this.holds(session, state)) && (await hasClient(session, 'writing'))) {
      // The sequences stay, since the open transaction may have drawn from them.
      await session.batch('BEGIN');
      await takeSteps(session, this.catalog, this.stepsTo(state));
      await session.batch('COMMIT');
      this.held = state;
      return;
    }
    try {
      // Every write adds to the log, so none can begin or be under way once that is locked.
      await session.batch(`BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL lock_timeout = '2s';
        LOCK ${ownSchema}.log IN EXCLUSIVE MODE; SET LOCAL session_replication_role = replica; ${ignoreClock}`);
      const late = await this.emptyLog(session);
      await takeSteps(session, this.catalog, [...(late ? [inverseOf(stepOf(late))] : []), ...this.stepsTo(state)]);
      await session.batch(`${resetSequences}; COMMIT`);
      this.held = state;
    } catch (error) {
      if (!isServerError(error) || !lockCodes.includes(error.code ?? '')) throw error;
      throw new UserError(
        () =>
          t`The recorded rows cannot be put back, since the program has a transaction open on its database. Have it commit, and finish reading each query, before it calls the model.`,
      );
    }
  }

  /** In one snapshot, so that a commit which comes meanwhile is left whole for the next time. */
  private async takeLog(session: Session): Promise<void> {
    await session.batch(`BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL lock_timeout = '10s'`);
    await this.baseline.requireSame(session);
    const changes = await this.emptyLog(session);
    await session.batch('COMMIT');
    if (changes) this.held = withStep(this.held, changes);
  }

  private async emptyLog(session: Session): Promise<Changes | undefined> {
    const changes = await readChanges(session, this.catalog, this.held);
    await session.batch(`DELETE FROM ${ownSchema}.log`);
    if (changes) await takeSteps(session, this.catalog, [{ ...stepOf(changes), tables: [] }]);
    return changes;
  }

  private stepsTo(state: DataState): Step[] {
    const shared = this.sharedWith(state);
    const stepsOf = ({ writes }: DataState): Step[] => writes.slice(shared).map(({ changes }) => stepOf(changes));
    return [...stepsOf(this.held).reverse().map(inverseOf), ...stepsOf(state)];
  }

  private sharedWith({ writes }: DataState): number {
    const parting = writes.findIndex(({ changes }, at) => {
      const own = this.held.writes[at]?.changes;
      return !own || digestOf(own) !== digestOf(changes);
    });
    return parting < 0 ? writes.length : parting;
  }
}

function withStep(state: DataState, changes: Changes): DataState {
  return { ...state, writes: [...state.writes, { step: digestOf(changes), changes }] };
}
