import { ApplyInDoubt, messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { ServerSource } from '../../../core/ports/database-source';
import type { ApplyOutcome, ApplyPlan, Presence, Refusal } from '../../../core/ports/engine';
import type { States } from '../branch/states';
import { type Address, nameOf } from '../connection/address';
import { isServerError } from '../connection/errors';
import { Session } from '../connection/session';
import type { Sources } from '../connection/sources';
import type { Snapshots } from '../snapshots/snapshots';
import { type Baseline, readBaseline, rehearse } from './checks/baseline';
import { keylessCopies, presenceIn } from './checks/presence';
import { explained, limitSeconds } from './errors';
import { Receipts } from './receipts';
import { needsSetup, requireOrigin, setUp } from './setup';
import { Drift } from './source/drift';
import { Lookup } from './source/lookup';
import { ApplyTransaction } from './transaction';

export interface ApplierParts {
  snapshotFolder: string;
  sources: Sources;
  snapshots: Snapshots;
  states: States;
}

/** The only part of the engine that writes to the user's database. */
export class Applier {
  private readonly running = new Set<Promise<unknown>>();

  constructor(private readonly parts: ApplierParts) {}

  apply(source: ServerSource, plan: ApplyPlan): Promise<ApplyOutcome> {
    const outcome = this.write(source, plan).finally(() => this.running.delete(outcome));
    this.running.add(outcome);
    return outcome;
  }

  /** Only reads, so it misses what a step's SQL or the source's guards would show. */
  async conflictsOf(source: ServerSource, plan: ApplyPlan): Promise<ApplyOutcome> {
    const { states, snapshots } = this.parts;
    const [address, receipts] = await this.find(source, plan);
    const signal = AbortSignal.timeout(limitSeconds * 1000);
    const baseline = await unlessLost(readBaseline(states, plan, signal));
    const check = async (session: Session): Promise<Refusal | undefined> =>
      (await needsSetup(snapshots, session, plan))
        ? undefined
        : new ApplyTransaction(session, plan, baseline, receipts).check();
    const refusal = await explained(address, () =>
      states.readSource(address, ({ session }) => session.within({ signal }, () => check(session))),
    );
    return refusal ?? { kind: 'applied', rows: 0 };
  }

  async presenceOf(source: ServerSource, plan: ApplyPlan): Promise<Presence> {
    const { states } = this.parts;
    const [address, receipts] = await this.find(source, plan);
    const drift = new Drift(receipts.own()?.commit?.drift);
    const copies = await unlessLost(
      states.read(plan.from, async ({ session, catalog }) => keylessCopies(new Lookup(session), await catalog(), plan)),
    );
    return explained(address, () =>
      states.readSource(address, ({ session, catalog }) =>
        session.within({ seconds: limitSeconds }, async () =>
          presenceIn(new Lookup(session), await catalog(), plan, drift, copies),
        ),
      ),
    );
  }

  /** An apply that has been asked for is never cut short. */
  async finish(): Promise<void> {
    await Promise.allSettled(this.running);
  }

  private async write(source: ServerSource, plan: ApplyPlan): Promise<ApplyOutcome> {
    const { snapshots } = this.parts;
    const [address, receipts] = await this.find(source, plan);
    const signal = AbortSignal.timeout(limitSeconds * 1000);
    return explained(address, async () => {
      const baseline = await unlessLost(this.rehearse(plan, signal));
      const session = await Session.open(address);
      let mayHaveWritten = false;
      try {
        const isSetUp = await session.within({ signal }, () => setUp(this.parts, session, plan, signal));
        mayHaveWritten = isSetUp;
        const transaction = new ApplyTransaction(session, plan, baseline, receipts);
        const outcome = await session.within({ signal }, () => transaction.run());
        mayHaveWritten ||= outcome.kind === 'applied';
        return isSetUp && outcome.kind === 'conflict' ? { ...outcome, isSetUp } : outcome;
      } catch (error) {
        // While a commit has no answer, of this attempt or an earlier one, "nothing was applied" could be untrue.
        const isUnsettled = receipts.own()?.commit?.isConfirmed === false;
        mayHaveWritten ||= isUnsettled;
        if (!isUnsettled || error instanceof ApplyInDoubt) throw error;
        throw new ApplyInDoubt(
          t`It is not known yet whether these rows reached ${nameOf(address)}. Apply again in a moment: that finds out, and writes nothing twice. (${messageOf(error)})`,
        );
      } finally {
        await session.close();
        if (mayHaveWritten) await snapshots.noteApplied(address).catch(() => undefined);
      }
    });
  }

  private async rehearse(plan: ApplyPlan, signal: AbortSignal): Promise<Baseline> {
    const { states } = this.parts;
    return { ...(await readBaseline(states, plan, signal)), rehearsals: await rehearse(states, plan, signal) };
  }

  private async find(source: ServerSource, plan: ApplyPlan): Promise<[Address, Receipts]> {
    const address = await this.parts.sources.addressOf(source);
    if (!address)
      throw new UserError(
        t`The agent file names no database to apply to. Give it \`urlEnv\`, and start a new conversation.`,
      );
    requireOrigin(this.parts.snapshots, address, plan);
    return [address, new Receipts(this.parts.snapshotFolder, nameOf(address), plan)];
  }
}

/** The log has the rows, so a branch can be applied without its copy. */
async function unlessLost<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof UserError || isServerError(error)) return undefined;
    throw error;
  }
}
