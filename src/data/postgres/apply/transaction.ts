import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { ApplyOutcome, ApplyPlan, Refusal } from '../../../core/ports/engine';
import { refusal, stepConflict } from '../../apply/conflicts';
import { rowCount } from '../../cells';
import { lockKeys } from '../advisory-locks';
import { pinnedSettings, type Session } from '../connection/session';
import { quoteLiteral } from '../values';
import type { Baseline } from './checks/baseline';
import { checkData, checkSchema } from './checks/first-checks';
import { requireGrants } from './checks/grants';
import { lockWhatIsRead } from './checks/locks';
import { netChangesOf } from './checks/presence';
import { commit, wasCommitted } from './commit';
import { isLockTrouble } from './errors';
import type { Receipt, Receipts } from './receipts';
import { Drift } from './source/drift';
import { Ids } from './source/ids';
import { Lookup } from './source/lookup';
import { momentOf } from './source/moments';
import { Roles } from './source/roles';
import type { Source } from './source/source';
import { isSame, Tables } from './source/tables';
import { rehearsalOf, writeStep } from './write/write-step';

/**
 * How long each attempt waits for a lock, in milliseconds: 5 seconds in all. Short waits keep the app from queueing
 * behind an apply, and make the apply give way in a deadlock. The last lets the server cancel an autovacuum.
 */
const lockWaits = [200, 400, 600, 800, 800, 800, 1400];

/** One apply, on a connection of its own: another could hold cached ids. Closing it undoes what was not committed. */
export class ApplyTransaction {
  private readonly ids: Ids;
  private readonly previous: Receipt | undefined;

  constructor(
    private readonly session: Session,
    private readonly plan: ApplyPlan,
    /** Absent when the copy is lost. */
    private readonly baseline: Baseline | undefined,
    private readonly receipts: Receipts,
  ) {
    this.previous = receipts.previous();
    this.ids = new Ids(session, plan.steps, { ...this.previous?.drawn, ...receipts.own()?.drawn });
  }

  /** The part of an apply that only reads, in the session's open transaction. */
  async check(): Promise<Refusal | undefined> {
    const source = await this.open();
    const refused = checkSchema(this.plan.steps, source.tables, this.baseline);
    if (refused) return refused;
    await this.ids.choose(source.tables);
    return checkData(source, this.baseline, false);
  }

  async run(): Promise<ApplyOutcome> {
    for (let at = 0; ; at++) {
      try {
        return await this.attempt(lockWaits[at] ?? 0);
      } catch (error) {
        if (!isLockTrouble(error) || at === lockWaits.length - 1) throw error;
        await this.session.batch('ROLLBACK');
      }
    }
  }

  /**
   * Guards that lock a row and then count are only right at READ COMMITTED. What was checked holds until the commit
   * because it is locked: the changed rows, and what the steps' rules read.
   */
  private async attempt(wait: number): Promise<ApplyOutcome> {
    const { session, plan, baseline, ids } = this;
    const settings = `SET LOCAL lock_timeout = ${wait}; SET LOCAL row_security = off;
      SET LOCAL idle_in_transaction_session_timeout = '60s'`;
    await session.batch(`BEGIN ISOLATION LEVEL READ COMMITTED; ${settings};
      SELECT pg_advisory_xact_lock(${lockKeys.apply}); SELECT pg_current_xact_id()`);
    const source = await this.open();
    if (await this.isWrittenAlready(source)) return { kind: 'applied', rows: 0 };
    const changed = checkSchema(plan.steps, source.tables, baseline);
    if (changed) return changed;
    await ids.choose(source.tables);
    await requireGrants(source);
    await lockWhatIsRead(source, baseline);
    const refused = (await checkData(source, baseline, true)) ?? this.uncheckedStep();
    if (refused) return refused;
    const facts = await session.query("SELECT current_setting('search_path'), now(), localtimestamp, current_date");
    const [searchPath, ...times] = facts.rows[0] ?? [];
    const now = times.map(momentOf);
    for (const step of plan.steps) {
      const drawn = JSON.stringify(ids.drawn);
      const conflict = await writeStep(source, step, baseline, now).finally(() => {
        if (JSON.stringify(ids.drawn) !== drawn) this.receipts.tryToWrite({ drawn: ids.drawn });
      });
      if (conflict) return conflict;
      // What a step has set ended with its transaction in the branch. Behind a pooler the session is the app's too.
      if (session.isPooled) continue;
      await session.batch(`RESET ALL; ${pinnedSettings}; ${settings};
        SELECT set_config('search_path', ${quoteLiteral(searchPath ?? '')}, true)`);
    }
    await commit(source, this.receipts);
    return { kind: 'applied', rows: rowCount({ tables: netChangesOf(plan) }) };
  }

  private async open(): Promise<Source> {
    const { session, plan, ids } = this;
    const drift = new Drift(this.previous?.commit?.drift);
    const roles = await Roles.read(session, this.baseline?.role);
    return { session, plan, ids, drift, roles, lookup: new Lookup(session), tables: await Tables.read(session) };
  }

  private async isWrittenAlready(source: Source): Promise<boolean> {
    const { drawn = {}, commit: sent } = this.receipts.own() ?? {};
    if (!sent) return false;
    const isWritten = sent.isConfirmed || (await wasCommitted(source, sent));
    this.receipts.tryToWrite({ drawn, commit: isWritten ? { ...sent, isConfirmed: true } : undefined });
    if (!isWritten || isSame(sent.steps, this.receipts.steps)) return isWritten;
    throw new UserError(
      t`An apply of another branch was cut short after it had written this branch's first step. Nothing was written. Apply that branch again first.`,
    );
  }

  private uncheckedStep(): Refusal | undefined {
    const { plan, baseline } = this;
    const step = plan.steps.find((each) => !rehearsalOf(each, baseline));
    if (!step || plan.isUnchanged || plan.rowsOnly) return undefined;
    const reason = baseline
      ? t`ran SQL that cannot be checked, and the database has changed since`
      : t`cannot be checked, because its copy of the database is lost, and the database has changed since`;
    return refusal(step, [stepConflict(reason)], 'rowsOnly');
  }
}
