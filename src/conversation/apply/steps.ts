import { own } from '../../base/json';
import { t } from '../../base/l10n';
import { argumentSummary, type CallRecord, type Sealed, type Statement, succeeded } from '../../core/log/calls';
import { type EventTree, numberOf } from '../../core/log/event-tree';
import type { EventOf } from '../../core/log/events';
import { stateOf } from '../../core/log/fold';
import type { Changes } from '../../core/log/rows';
import type { SetValues } from '../../core/log/set-values';
import { findTool, isCode, type Setup, type Tool } from '../../core/log/setup';
import { callsIn } from '../../core/log/turns';
import type { ApplyPlan, ApplyStep } from '../../core/ports/engine';
import type { Sealer } from '../../core/ports/store';
import { bind, contextNames, fillFromArguments } from '../../data/bindings';
import { contextInForce } from '../../data/context-values';

/** A call that was allowed to write, whether or not it found a row to change. */
export interface WriteStep {
  event: EventOf<'result' | 'changes'>;
  /** Absent for what a program wrote outside its tools. */
  call?: CallRecord;
  changes?: Changes;
  setup: Setup | undefined;
  tool: Tool | undefined;
}

/** The write steps since the branch's last `start` event, in order. */
export function writeStepsOf(tree: EventTree, branch: string): WriteStep[] {
  let steps: WriteStep[] = [];
  let setup: Setup | undefined;
  for (const event of tree.path(branch)) {
    if (event.type === 'start') steps = [];
    if (event.type === 'setup') setup = event.setup;
    if (event.type === 'changes') steps.push({ event, changes: event.changes, setup, tool: undefined });
    if (event.type !== 'result') continue;
    const { name, changes, outcome, trace, sealed, supplied, imported, rolledBack } = event.call;
    const tool = findTool(setup, name);
    const writes = tool?.kind === 'sql' ? tool.writes : Boolean(trace ?? sealed);
    if (changes || (writes && succeeded(outcome) && !supplied && !imported && !rolledBack))
      steps.push({ event, call: event.call, changes, setup, tool });
  }
  return steps;
}

export function unappliedSteps(tree: EventTree, branch: string): WriteStep[] {
  const applied = new Set(tree.applies.flatMap(({ steps }) => steps));
  const steps = writeStepsOf(tree, branch);
  return steps.slice(steps.findLastIndex(({ event }) => applied.has(event.id)) + 1);
}

/** `steps` must be consecutive write steps of the branch. */
export function planOf(tree: EventTree, branch: string, steps: WriteStep[], sealer: Sealer): ApplyPlan {
  const { engine, snapshot, writes } = stateOf(tree, branch).data;
  const setValues = setValuesByStep(tree, branch);
  const first = numberOf(steps[0]?.event.id ?? '');
  return {
    from: { engine, snapshot, writes: writes.filter(({ step }) => numberOf(step) < first) },
    steps: steps.map((step) => applyStepOf(step, setValues.get(step.event.id) ?? {}, sealer)),
  };
}

/** The set values that each of the branch's calls got. */
export function setValuesByStep(tree: EventTree, branch: string): Map<string | undefined, SetValues | undefined> {
  return new Map(callsIn(stateOf(tree, branch).turns).map(({ step, setValues }) => [step, setValues]));
}

function applyStepOf(
  { event: { id }, call, changes, setup, tool }: WriteStep,
  setValues: SetValues,
  sealer: Sealer,
): ApplyStep {
  if (!call) return { step: id, tool: t`the program`, changes, isCode: true };
  const step = {
    step: id,
    tool: call.name,
    call: `${call.name}(${argumentSummary(call)})`,
    changes,
    isCode: !tool || isCode(tool),
  };
  const sealed: Sealed = JSON.parse((call.sealed && sealer.unseal(call.sealed)) || '{}');
  const context = contextInForce({ ...setup?.context, ...sealed.context }, setValues, sealer);
  // If a secret that the call used is not available, its statements cannot be run again.
  if (!tool || contextNames(tool).some((name) => own(context, name) === undefined)) return step;
  const bound = (sql: string, all: string[]): Statement => ({ sql, parameters: bind(all, tool, call.input, context) });
  const filled = (text?: string | null): string | undefined =>
    text ? fillFromArguments(text, tool, call.input) : undefined;
  return {
    ...step,
    authorize: tool.authorize?.map(({ sql, message }) => ({ ...bound(sql, [sql]), message: filled(message) })),
    statements:
      tool.kind === 'sql'
        ? tool.sql.map((sql, at) => ({ ...bound(sql, tool.sql), orElse: filled(tool.orElse?.[at]) }))
        : (call.trace ?? sealed.trace),
  };
}
