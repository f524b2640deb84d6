import { UserError } from '../../base/errors';
import { type Json, sameJson } from '../../base/json';
import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import { type CallRecord, succeeded } from '../../core/log/calls';
import type { Cause, Ending } from '../../core/log/endings';
import { type EventTree, numberOf } from '../../core/log/event-tree';
import type { EventBody } from '../../core/log/events';
import { fold, stateOf } from '../../core/log/fold';
import { setValuesIn } from '../../core/log/fold-sets';
import type { Cell } from '../../core/log/rows';
import { type SetValues, valuesNamed } from '../../core/log/set-values';
import { type Context, findTool, isCode, sameContext, type Tool } from '../../core/log/setup';
import { openCalls, type Turn } from '../../core/log/turns';
import { writtenReply } from '../../core/loop/replies';
import { contextNames } from '../../data/bindings';
import { cellText, userTables } from '../../data/cells';
import { givenIn } from '../given-context';
import { type ApplyTarget, conflictsNow, missingSteps } from './apply';
import { branchObstacle } from './obstacles';
import { setValuesByStep, unappliedSteps, type WriteStep } from './steps';

/* A redo is a new branch from the old one's end. It starts on today's data, with one turn of the approved calls. */

const redoQuestion = '[Redo the approved calls on the data as it is now.]';

/** The approved calls whose rows are not in the file, and the context values that they ran with. */
export async function planRedo(target: ApplyTarget): Promise<{ steps: WriteStep[]; context: Context }> {
  const { log, branch, agent } = target;
  const obstacle = branchObstacle(log, branch, agent);
  if (obstacle) throw new UserError(obstacle);
  const unapplied = unappliedSteps(log.tree, branch);
  const steps = unapplied.some(({ changes }) => changes) ? unapplied : (await missingSteps(target)).steps;
  const setup = steps[0]?.setup;
  if (!steps.some(({ changes }) => changes))
    throw new UserError(t`This branch has no rows that are missing from the database, so there is nothing to redo.`);
  if (steps.some((step) => !sameContext(step.setup, setup)))
    throw new UserError(
      t`The calls of this branch ran with different context values, so they cannot be redone together. Ask again in a new conversation.`,
    );
  await refuseReusedIds(target, steps);
  const edited = Object.entries(setup?.context ?? {}).filter(([name, value]) => agent.context[name] !== value);
  return { steps, context: { ...Object.fromEntries(edited), ...givenIn(setup) } };
}

/** A redo keeps the arguments, so an id that has been reused since would make a call act on the wrong row. */
async function refuseReusedIds(target: ApplyTarget, steps: WriteStep[]): Promise<void> {
  // A branch that cannot be applied at all can still be redone.
  const refusal = await conflictsNow(target).catch(() => undefined);
  const setValues = setValuesByStep(target.log.tree, target.branch);
  for (const { step, table, reusedKey = [] } of refusal?.conflicts ?? []) {
    const { call, tool } = steps.find(({ event }) => event.id === step) ?? {};
    if (!call) continue;
    // A call that is redone sets its values anew.
    const kept = setValuesUsedBy(tool, setValues.get(step)).filter(
      (set) => !steps.some(({ event }) => event.id === set.step),
    );
    const given = [...leavesOf(call.input), ...kept.map(({ text }) => text)];
    const id = reusedKey.map(cellText).find((text) => given.includes(text));
    if (id !== undefined)
      throw new UserError(
        t`${call.name} was given ${summarize(id, 60)}, which may be another row of ${table} now, so it cannot be redone. Ask again in a new conversation.`,
      );
  }
}

export function redoTurn(tree: EventTree, branch: string, steps: WriteStep[]): EventBody[] {
  const calls = steps.flatMap(({ call }) => (call ? { name: call.name, json: JSON.stringify(call.input) } : []));
  return [
    { type: 'question', text: redoQuestion, redo: steps.map(({ event }) => event.id) },
    { ...writtenReply({ action: 'playModel', calls }, stateOf(tree, branch)), isRedo: true },
  ];
}

/** A call as it was approved, and as it came out the second time. */
export interface RedoneCall {
  approved: CallRecord;
  now?: CallRecord;
}

/** Empty unless the branch's last turn is a redo. */
export function redoneCalls(tree: EventTree, branch: string): RedoneCall[] {
  const path = tree.path(branch);
  const { turn } = fold(path);
  const results = path
    .slice(path.findLastIndex(({ id }) => id === turn?.key))
    .filter((event) => event.type === 'result');
  return (turn?.event.redo ?? []).flatMap((step, at) => {
    const event = tree.event(step);
    return event?.type === 'result' ? { approved: event.call, now: results[at]?.call } : [];
  });
}

export function hasSameResult({ approved, now }: RedoneCall): boolean {
  const rowsOf = (call: CallRecord | undefined): unknown =>
    userTables(call?.changes).map(({ table, rows }) => [table, rows.map(({ before, after }) => [before, after])]);
  return now?.outcome === approved.outcome && sameJson(rowsOf(approved), rowsOf(now));
}

/** No model is there to notice that a call went wrong, so the calls after it are not made. */
export function endingOfRedo(tree: EventTree, branch: string, turn: Turn): Ending | undefined {
  if (!turn.event.redo) return undefined;
  const calls = redoneCalls(tree, branch);
  const failed = (cause: Cause): Ending => ({ type: 'ending', status: 'failed', cause });
  const failure = calls.find(({ now }) => now && !succeeded(now.outcome))?.now;
  if (failure)
    return failed({
      code: 'redo_failed',
      tool: failure.name,
      outcome: failure.outcome,
      result: summarize(failure.text, 300),
    });
  const next = openCalls(turn)[0]?.call;
  if (!next) return { type: 'ending', status: calls.every(({ now }) => now) ? 'answered' : 'cancelled' };
  const outdated = new Set(calls.flatMap(outdatedValues));
  const state = stateOf(tree, branch);
  const lookedUp = setValuesUsedBy(findTool(state.setup, next.name), setValuesIn(state)).find(({ text, step }) =>
    // A sign-in that found a new row is not redone, and so still has that row's old id.
    calls.some(
      (call, at) => numberOf(turn.event.redo?.[at] ?? '') < numberOf(step) && outdatedValues(call).includes(text),
    ),
  );
  const value = leavesOf(next.input).find((each) => outdated.has(each)) ?? lookedUp?.text;
  if (value === undefined) return undefined;
  return failed({ code: 'redo_outdated', tool: next.name, value: summarize(value, 60) });
}

/** The values of a call's new rows that differ in the redo, above all ids, which another row may have by now. */
function outdatedValues({ approved, now }: RedoneCall): string[] {
  const added = (call: CallRecord): Cell[] =>
    userTables(call.changes).flatMap(({ rows }) => rows.flatMap(({ before, after = [] }) => (before ? [] : after)));
  const cells = now && added(now);
  return cells
    ? added(approved).flatMap((cell, at) => (cell === null || sameJson(cell, cells[at]) ? [] : cellText(cell)))
    : [];
}

/** Code can read any of them. Secrets are left out. */
function setValuesUsedBy(tool: Tool | undefined, values: SetValues = {}): { text: string; step: string }[] {
  const used = tool && !isCode(tool) ? valuesNamed(values, contextNames(tool)) : Object.values(values);
  return used.flatMap((set) => ('value' in set ? { text: cellText(set.value), step: set.step } : []));
}

function leavesOf(value: Json): string[] {
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(leavesOf) : [String(value)];
}
