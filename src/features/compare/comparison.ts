import { UserError } from '../../base/errors';
import { t } from '../../base/l10n';
import { dataAfter } from '../../conversation/branch-data';
import type { Controller } from '../../conversation/controller';
import type { DataState } from '../../core/log/data-state';
import type { Status } from '../../core/log/endings';
import type { EventTree } from '../../core/log/event-tree';
import type { Reply } from '../../core/log/events';
import { fold, turnsOf } from '../../core/log/fold';
import { textOf } from '../../core/log/messages';
import type { Cell, TableChanges } from '../../core/log/rows';
import type { Setup } from '../../core/log/setup';
import { callsIn, repliesIn } from '../../core/log/turns';
import type { DataDifference, TableDifference } from '../../core/ports/data-difference';
import type { DataQueries } from '../../core/ports/engine';
import { withSecretsHidden } from '../../data/cells';
import { damageNotice } from '../../views/labels';
import { modelCallsIn, reportedSpending, type Spending, spendingOf } from '../../views/spending';
import { reportedChange, type SetupChange, setupChanges } from './setup-changes';
import { madeBy } from './step-text';
import { alignSteps, type Step, type StepPair, stepsOf } from './steps';

export interface Side {
  branch: string;
  title: string;
  /** Among the branches of its conversation, from 1. */
  number: number;
  /** Undefined while the last turn is held or under way. */
  status?: Status;
  answer: string | null;
  author?: Reply['author'];
  madeBy?: string;
  /** Replies that the user wrote or imported are left out of these. */
  modelCalls: number;
  spending: Spending;
  modelMs: number;
  toolCalls: number;
  toolMs: number;
  data: DataState;
  setup?: Setup;
}

export interface Comparison {
  first: Side;
  second: Side;
  /** `from` is the index of the first pair of steps that was taken with this difference, if any was. */
  agentFile: (SetupChange & { from?: number })[];
  steps: StepPair[];
  firstDifference?: number;
  notices: string[];
}

export type DataOutcome = DataDifference | { error: string };

/** All but the rows, which `compareData` works out on another thread. */
export async function compareBranches(controller: Controller, one: string, other: string): Promise<Comparison> {
  const [oneLog, otherLog] = [await controller.open(one), await controller.open(other)];
  const [first, second] = [sideOf(oneLog.tree, one), sideOf(otherLog.tree, other)];
  const steps = alignSteps(stepsOf(oneLog.tree, one), stepsOf(otherLog.tree, other));
  const firstDifference = steps.findIndex(({ isSame }) => !isSame);
  return {
    first,
    second,
    agentFile: setupChangesAlong(steps, first.setup, second.setup),
    steps,
    firstDifference: firstDifference < 0 ? undefined : firstDifference,
    notices: [
      ...new Set([oneLog, otherLog].flatMap((log) => damageNotice(log) ?? [])),
      ...(steps.some(({ first: a, second: b }) => a?.author === 'import' || b?.author === 'import')
        ? [t`Imported steps did not run here, so they add no rows, tokens, cost or time.`]
        : []),
    ],
  };
}

/** If a snapshot is missing, only the rows are left out of the comparison. */
export async function compareData(
  database: DataQueries,
  { first, second }: Comparison,
  signal?: AbortSignal,
): Promise<DataOutcome> {
  try {
    const difference = await database.compare(first.data, second.data, signal);
    const written = [first, second].flatMap(({ data }) => data.writes.flatMap(({ changes }) => changes.tables));
    return { ...difference, tables: difference.tables.map((table) => withoutSecrets(table, written)) };
  } catch (error) {
    if (error instanceof UserError) return { error: error.message };
    throw error;
  }
}

function withoutSecrets(difference: TableDifference, written: TableChanges[]): TableDifference {
  const secret = written.flatMap(({ table, secret = [] }) => (table === difference.table ? secret : []));
  const hide = (cells: Cell[]): Cell[] => withSecretsHidden(cells, difference.columns, secret);
  const rows = difference.rows.map((row) => ({
    ...row,
    ...(row.first && { first: hide(row.first) }),
    ...(row.second && { second: hide(row.second) }),
  }));
  return { ...difference, rows };
}

function sideOf(tree: EventTree, branch: string): Side {
  const path = tree.path(branch);
  const { setup, turn } = fold(path);
  const data = dataAfter(path);
  const turns = turnsOf(tree, branch);
  const modelCalls = modelCallsIn(turns);
  const toolCalls = callsIn(turns).filter(({ step }) => step);
  const last = repliesIn(turns.slice(-1)).findLast(({ event }) => !event.discarded);
  return {
    branch,
    title: tree.title,
    number: tree.branches.indexOf(branch) + 1,
    status: turn?.ending?.status,
    answer: textOf(last?.event.content ?? []) || null,
    author: last?.event.author,
    madeBy: last && madeBy(last.event, last.setup),
    modelCalls: modelCalls.length,
    spending: spendingOf(modelCalls),
    modelMs: modelCalls.reduce((sum, { event }) => sum + event.ms, 0),
    toolCalls: toolCalls.length,
    toolMs: toolCalls.reduce((sum, { record }) => sum + (record?.ms ?? 0), 0),
    data,
    setup,
  };
}

/** The file may be edited along a branch, so two branches can end with one setup after using different ones. */
function setupChangesAlong(steps: StepPair[], lastOfFirst?: Setup, lastOfSecond?: Setup): Comparison['agentFile'] {
  const setups = [
    ...steps.map(({ first, second }, from) => ({ one: first?.setup, other: second?.setup, from })),
    { one: lastOfFirst, other: lastOfSecond, from: undefined },
  ].filter(({ one, other }) => one && other);
  const changes = new Map<string, Comparison['agentFile'][number]>();
  for (const [at, { one, other, from }] of setups.entries()) {
    const previous = setups[at - 1];
    if (!one || !other || (previous?.one === one && previous.other === other)) continue;
    for (const change of setupChanges(one, other)) {
      const identity = JSON.stringify(change);
      if (!changes.has(identity)) changes.set(identity, { ...change, from });
    }
  }
  return [...changes.values()];
}

/** The JSON that `diff` prints. Programs depend on it: keys may be added, and none may change. */
export function comparisonReport(comparison: Comparison, data: DataOutcome): object {
  const side = ({ branch, title, status, answer, author, spending, ...rest }: Side): object => ({
    branch,
    title,
    status: status ?? null,
    answer,
    author: author ?? null,
    modelCalls: rest.modelCalls,
    toolCalls: rest.toolCalls,
    ...reportedSpending(spending),
    ms: { model: rest.modelMs, tools: rest.toolMs },
  });
  const step = (found: Step | undefined): object | null =>
    found
      ? {
          id: found.id,
          kind: found.kind,
          ...(found.kind === 'model' && { by: found.author ?? found.title }),
          ...found.fields,
        }
      : null;
  return {
    first: side(comparison.first),
    second: side(comparison.second),
    agentFile: comparison.agentFile.map((change) => ({ ...reportedChange(change), from: change.from ?? null })),
    steps: comparison.steps.map(({ first, second, isSame, differences }) => ({
      first: step(first),
      second: step(second),
      same: isSame,
      differences,
    })),
    firstDifference: comparison.firstDifference ?? null,
    data: { sameStart: comparison.first.data.snapshot === comparison.second.data.snapshot, ...data },
  };
}
