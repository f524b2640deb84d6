import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { codeOf, messageOf, UserError } from '../../../base/errors';
import { replaceFile } from '../../../base/files/atomic-file';
import { t } from '../../../base/l10n';
import type { ApplyPlan, ApplyStep } from '../../../core/ports/engine';
import { snapshotOf } from '../branch/states';
import { DriftedRow } from './source/drift';
import { Drawn } from './source/ids';

const Commit = v.object({
  steps: v.array(v.string()),
  transaction: v.string(),
  /** Changes when the server restarts or recovers. */
  serverStart: v.string(),
  isConfirmed: v.boolean(),
  drift: v.array(DriftedRow),
});
export type Commit = v.InferOutput<typeof Commit>;

const Receipt = v.object({ spotter: v.literal(1), drawn: Drawn, commit: v.optional(Commit) });
export type Receipt = Omit<v.InferOutput<typeof Receipt>, 'spotter'>;

/**
 * What applies have done to a source that its rows do not show. A receipt is written before its commit, is named after
 * the apply's first step, and is kept with the snapshot.
 */
export class Receipts {
  constructor(
    private readonly folder: string,
    private readonly sourceName: string,
    private readonly plan: ApplyPlan,
  ) {}

  get steps(): string[] {
    return this.plan.steps.flatMap(({ step, changes }) => (changes ? step : []));
  }

  /** Of an earlier attempt at these steps. */
  own(): Receipt | undefined {
    return this.read(this.first);
  }

  /** Of the apply that the plan goes on from. */
  previous(): Receipt | undefined {
    for (const step of this.plan.from.writes.toReversed()) {
      const receipt = this.read(step);
      if (receipt?.commit) return receipt;
    }
    return undefined;
  }

  write(receipt: Receipt): void {
    try {
      replaceFile(this.pathOf(this.first), Buffer.from(JSON.stringify({ spotter: 1, ...receipt })));
    } catch (error) {
      throw new UserError(
        t`Nothing was applied, because a note of it cannot be saved in ${this.folder} (${messageOf(error)}). Check the folder's permissions and the free disk space.`,
      );
    }
  }

  /** For a note whose loss costs no more than a redo, or a question to the server. */
  tryToWrite(receipt: Receipt): void {
    try {
      this.write(receipt);
    } catch {
      // The apply's own outcome matters more.
    }
  }

  private get first(): ApplyStep | undefined {
    return this.plan.steps.find(({ changes }) => changes);
  }

  private read(step: Pick<ApplyStep, 'step' | 'changes'> | undefined): Receipt | undefined {
    const path = this.pathOf(step);
    try {
      return v.parse(Receipt, JSON.parse(readFileSync(path, 'utf8')));
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw new UserError(
        t`${path} says whether these rows were applied before, and it cannot be read (${messageOf(error)}). Look for them in the database, and delete that file if they are not there.`,
      );
    }
  }

  private pathOf(step: Pick<ApplyStep, 'step' | 'changes'> | undefined): string {
    const identity = JSON.stringify([this.sourceName, step?.step, step?.changes?.tables.map(({ rows }) => rows)]);
    const name = createHash('sha256').update(identity).digest('hex').slice(0, 24);
    return join(this.folder, `${snapshotOf(this.plan.from)}.applied-${name}.json`);
  }
}
