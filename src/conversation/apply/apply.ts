import { ApplyInDoubt, UserError } from '../../base/errors';
import { t } from '../../base/l10n';
import type { Agent } from '../../core/agent';
import type { EventBody } from '../../core/log/events';
import type { TableChanges } from '../../core/log/rows';
import { type DatabaseSource, isServer } from '../../core/ports/database-source';
import type { ApplyOutcome, Conflict, Presence, Refusal } from '../../core/ports/engine';
import type { Conversation } from '../../core/ports/store';
import { withSecretsHidden } from '../../data/cells';
import { mergeChanges } from '../../data/merge-changes';
import type { ControllerPorts } from '../ports';
import type { Writer } from '../writer';
import { anotherBranchAppliedNotice, applyObstacle } from './obstacles';
import { attributeToOwnApplies } from './own-applies';
import { planOf, unappliedSteps, type WriteStep, writeStepsOf } from './steps';
import { hasFileChanged, isAnotherBranchApplied, unappliedOf } from './unapplied';

export interface ApplyTarget {
  log: Conversation;
  branch: string;
  agent: Agent;
  ports: Pick<ControllerPorts, 'database' | 'store'>;
}

/** The risks that the user has accepted. */
export interface ApplyOptions {
  keepBoth?: boolean;
  /** As in `ApplyPlan`. */
  rowsOnly?: boolean;
}

export async function applyBranch(
  target: ApplyTarget,
  writer: Writer,
  options: ApplyOptions = {},
): Promise<ApplyOutcome> {
  const { log, branch, agent } = target;
  const { tree } = log;
  if (unappliedOf(tree, branch).steps.length === 0) return { kind: 'applied', rows: 0 };
  const obstacle = applyObstacle(log, branch, agent);
  if (obstacle || !agent.database) throw new UserError(obstacle ?? '');
  if (!options.keepBoth && isAnotherBranchApplied(tree, branch))
    throw new UserError(t`${anotherBranchAppliedNotice} Nothing was written. To keep both, apply with --keep-both.`);
  const steps = unappliedSteps(tree, branch);
  // An interrupted apply may have reached the file. Only the same batch of steps can detect that, so it goes first.
  const cutShort = steps.findIndex(({ event }) => event.id === tree.applying.at(-1)) + 1;
  let rows = 0;
  for (const batch of cutShort > 0 ? [steps.slice(0, cutShort), steps.slice(cutShort)] : [steps]) {
    const outcome = await applySteps(target, agent.database, batch, writer, options);
    if (outcome.kind === 'conflict') return outcome;
    rows += outcome.rows;
  }
  return { kind: 'applied', rows };
}

async function applySteps(
  target: ApplyTarget,
  source: DatabaseSource,
  batch: WriteStep[],
  writer: Writer,
  { rowsOnly }: ApplyOptions,
): Promise<ApplyOutcome> {
  const {
    log: { tree },
    branch,
    agent,
    ports: { database, store },
  } = target;
  if (!mergeChanges(batch.flatMap(({ changes }) => changes ?? []))) return { kind: 'applied', rows: 0 };
  const steps = batch.flatMap(({ event, changes }) => (changes ? event.id : []));
  const hadChanged = await hasFileChanged(tree, branch, agent, database);
  const inDoubt = tree.applying;
  const note = (event: EventBody): void => writer.append(branch, event);
  note({ type: 'applying', steps });
  const plan = { ...planOf(tree, branch, batch, store.sealer), isUnchanged: !hadChanged, rowsOnly };
  const outcome = await database.apply(source, plan).catch((error: unknown) => {
    if (error instanceof UserError && !(error instanceof ApplyInDoubt)) note({ type: 'applying', steps: inDoubt });
    throw error;
  });
  if (outcome.kind === 'conflict') {
    note({ type: 'applying', steps: inDoubt });
    return explainRefusal(outcome, target, hadChanged);
  }
  // The rows are written, and the log must say so even if the server has gone since.
  const fingerprint = hadChanged ? undefined : await database.fingerprint(source).catch(() => undefined);
  note({ type: 'applied', steps, rows: outcome.rows, fingerprint });
  return outcome;
}

/** The conflicts that an apply would have now. It needs no lock, and writes nothing. */
export async function conflictsNow(target: ApplyTarget): Promise<Refusal | undefined> {
  const {
    log: { tree },
    branch,
    agent,
    ports,
  } = target;
  const plan = planOf(tree, branch, unappliedSteps(tree, branch), ports.store.sealer);
  const outcome = agent.database && (await ports.database.conflictsOf(agent.database, plan));
  return outcome?.kind === 'conflict' ? explainRefusal(outcome, target) : undefined;
}

async function explainRefusal(refusal: Refusal, target: ApplyTarget, hadChanged = false): Promise<Refusal> {
  const { log, branch, agent, ports } = target;
  const isOwn = !hadChanged && !(await hasFileChanged(log.tree, branch, agent, ports.database));
  const conflicts = isOwn ? refusal.conflicts : await attributeToOwnApplies(refusal.conflicts, ports.store);
  const tables = writeStepsOf(log.tree, branch).flatMap(({ changes }) => changes?.tables ?? []);
  return {
    ...refusal,
    ...(isOwn && { isOwn }),
    ...(isServer(agent.database) && { isServer: true }),
    conflicts: conflicts.map((each) => withSecretCellsHidden(each, tables)),
  };
}

function withSecretCellsHidden(conflict: Conflict, tables: TableChanges[]): Conflict {
  const secret = tables.flatMap((each) => (each.table === conflict.table ? (each.secret ?? []) : []));
  const hidden = { ...conflict };
  for (const version of ['found', 'wanted', 'now', 'instead'] as const) {
    const cells = conflict[version];
    if (cells) hidden[version] = withSecretsHidden(cells, conflict.columns, secret);
  }
  return hidden;
}

/** The steps of the branch that the log knows as applied, and that the file, perhaps restored from a backup, lacks. */
export async function missingSteps({
  log: { tree },
  branch,
  agent,
  ports,
}: ApplyTarget): Promise<{ steps: WriteStep[]; presence: Presence }> {
  const all = writeStepsOf(tree, branch);
  const batches = tree.applies
    .map(({ steps }) => all.filter(({ event }) => steps.includes(event.id)))
    .filter((batch) => batch.length > 0);
  const missing: { steps: WriteStep[]; presence: Presence } = { steps: [], presence: 'present' };
  if (batches.length === 0 || !agent.database || !(await hasFileChanged(tree, branch, agent, ports.database)))
    return missing;
  // A backup lacks the latest applies first.
  for (const batch of batches.toReversed()) {
    const presence = await ports.database.presenceOf(agent.database, planOf(tree, branch, batch, ports.store.sealer));
    if (presence !== 'undone') return missing.steps.length > 0 ? missing : { steps: [], presence };
    Object.assign(missing, { steps: [...batch, ...missing.steps], presence });
  }
  return missing;
}

/**
 * Throws if the branch is fully applied but the file lacks its rows. A branch with steps still to write is left to
 * those steps' checks, since the user's app may have changed the earlier rows for good reason.
 */
export async function requireEarlierRows(target: ApplyTarget): Promise<void> {
  if (unappliedOf(target.log.tree, target.branch).steps.length > 0) return;
  const { presence } = await missingSteps(target);
  if (presence === 'undone') {
    throw new UserError(
      t`This branch was applied earlier, and the database no longer has those rows. Nothing was written. If a restore from a backup took them, and not your app, redo the branch (--redo).`,
    );
  }
  if (presence === 'changed')
    throw new UserError(
      t`This branch was applied earlier, and each of those rows has been changed in the database since. Nothing was written.`,
    );
}
