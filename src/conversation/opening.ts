import { UserError } from '../base/errors';
import { sameJson } from '../base/json';
import { t } from '../base/l10n';
import { summarize } from '../base/text';
import type { Agent } from '../core/agent';
import type { StartingSnapshot } from '../core/log/data-state';
import { type Status, stopped } from '../core/log/endings';
import type { EventTree } from '../core/log/event-tree';
import type { EventBody, LogEvent, Stop } from '../core/log/events';
import { fold, stateOf } from '../core/log/fold';
import type { Setup } from '../core/log/setup';
import type { BranchState } from '../core/log/state';
import { type Answer, answersAt } from '../core/loop/gate';
import { writtenReply } from '../core/loop/replies';
import { abandonedResult, interruptedResult } from '../core/loop/tool-step';
import { redoTurn } from './apply/redo';
import type { WriteStep } from './apply/steps';
import type { ClientCall, Command } from './commands';
import { setupAfter } from './given-context';
import { unknownBranch, unknownStep } from './lookup';

/** What a command appends before its driver takes over. */
export interface Opening {
  branch: string;
  /** For a new branch: the parent of its first event. */
  parent?: string;
  events: EventBody[];
}

const resumable: Status[] = ['failed', 'cancelled', 'limit'];

export function canResume(status: Status): boolean {
  return resumable.includes(status);
}

/** Ends a turn that is held at a stop, or that a crash left open. */
export function closingEvents({ turn, held }: BranchState): EventBody[] {
  if (!turn || turn.ending) return [];
  const result = turn.running ? interruptedResult(turn.running) : held && abandonedResult(held.event.stop);
  return result ? [result, stopped] : [stopped];
}

export function startOn(data: StartingSnapshot | null, { database }: Agent): Extract<EventBody, { type: 'start' }> {
  return { type: 'start', data, database: database?.name };
}

/** The stop, step or branch that a command names. */
export function targetOf(command: Command): string | undefined {
  return command.kind === 'answer' ? command.stop : command.kind === 'rerun' ? command.step : command.branch;
}

/** The branch that a command goes on with. A rerun and a redo make a new one. */
export function branchOf(command: Command, tree: EventTree): string | undefined {
  if (command.kind === 'rerun' || command.kind === 'redo') return undefined;
  return command.kind === 'answer' ? tree.event(command.stop)?.branch : command.branch;
}

/** The setup of the branch that a command goes on from, or of the step that it takes again. */
export function setupBefore(command: Command, tree: EventTree): Setup | undefined {
  return setupAfter(pathBefore(command, tree));
}

export function pathBefore(command: Command, tree: EventTree): LogEvent[] {
  const target = targetOf(command) ?? '';
  return command.kind === 'rerun'
    ? tree.pathTo(tree.event(target)).slice(0, -1)
    : tree.path(branchOf(command, tree) ?? target);
}

/**
 * `start` is there when the turn begins on a new snapshot of the user's file. The result is undefined when the command
 * came too late: its stop has been answered from another view.
 */
export function openingOf(
  command: Exclude<Command, { kind: 'redo' | 'launch' }>,
  tree: EventTree,
  agent: Agent,
  start: EventBody[],
): Opening | undefined {
  if (command.kind === 'rerun') return rerunOpening(command, tree, agent);
  const isNew = targetOf(command) === undefined;
  const branch = isNew ? tree.id : (branchOf(command, tree) ?? '');
  if (!isNew && !tree.head(branch)) throw unknownBranch(branch);
  const state = stateOf(tree, branch);
  const setup = setupIfChanged(state, agent);
  if (command.kind === 'ask' || command.kind === 'call') {
    const turn =
      command.kind === 'ask' ? [questionAfter(state, command.text, command.now)] : clientTurn(command, state);
    return { branch, events: [...closingEvents(state), ...start, ...setup, ...turn] };
  }
  if (command.kind === 'answer') {
    if (state.held?.event.id !== command.stop) return undefined;
    checkAnswer(state.held.event.stop, command.answer);
    return { branch, events: setup };
  }
  const ending = state.turn?.ending;
  if (!state.turn || (ending && !canResume(ending.status))) {
    throw new UserError(t`The last turn of this branch is finished. Ask a new question, or rerun one of its steps.`);
  }
  return { branch, events: ending ? [{ type: 'resume' }, ...setup] : setup };
}

/** Withdraws an unanswered question, or the model would get it with the next one and might act on it. */
function questionAfter({ turn }: BranchState, text: string, now: string | undefined): EventBody {
  const isUnanswered = turn !== undefined && ['cancelled', 'failed'].includes(turn.ending?.status ?? 'cancelled');
  return { type: 'question', text, ...(isUnanswered && { withdraws: true }), ...(now && { now }) };
}

function clientTurn({ branch, client, name, json }: ClientCall, state: BranchState): EventBody[] {
  const title: EventBody[] = branch ? [] : [{ type: 'title', title: `MCP session: ${client}` }];
  return [
    ...title,
    { type: 'question', text: `[MCP] ${client} called ${summarize(name, 64)}. Spotter asked no model.` },
    { ...writtenReply({ action: 'playModel', calls: [{ name, json }] }, state), author: 'import', client },
  ];
}

export function redoOpening(
  tree: EventTree,
  branch: string,
  steps: WriteStep[],
  agent: Agent,
  start: EventBody[],
): Opening {
  const state = stateOf(tree, branch);
  const events: EventBody[] = [
    ...closingEvents(state),
    ...start,
    { type: 'rerun', step: steps[0]?.event.id ?? '' },
    ...setupIfChanged(state, agent),
    ...redoTurn(tree, branch, steps),
  ];
  return { branch: tree.nextBranchId(), parent: tree.head(branch)?.id, events };
}

function rerunOpening(command: Extract<Command, { kind: 'rerun' }>, tree: EventTree, agent: Agent): Opening {
  const step = tree.event(command.step);
  const before = step && tree.before(step);
  if (!step || !before) throw unknownStep(command.step);
  requireEditable(command, step);
  const input = command.input === undefined ? editedInput(step) : command.input;
  const events: EventBody[] = [
    { type: 'rerun', step: step.id, ...(input !== undefined && { input }) },
    ...setupIfChanged(fold(tree.pathTo(before)), agent),
  ];
  if (step.type === 'question')
    events.push(questionAfter(fold(tree.pathTo(before)), command.question ?? step.text, step.now));
  return { branch: tree.nextBranchId(), parent: before.id, events };
}

export function requireEditable(command: Extract<Command, { kind: 'rerun' }>, step: LogEvent): void {
  if (!['question', 'reply', 'result'].includes(step.type)) throw unknownStep(command.step);
  if (command.question !== undefined && step.type !== 'question') {
    throw new UserError(t`${step.id} is not a question, so it cannot be given new words.`);
  }
  if (command.input !== undefined && step.type !== 'result') {
    throw new UserError(t`${step.id} is not a tool call, so it cannot be given arguments.`);
  }
}

/** Throws unless the stop takes this answer. */
export function checkAnswer(stop: Stop, answer: Answer): void {
  if (answer.action === 'playModel' && !answer.text?.trim() && !answer.calls?.length)
    throw new UserError(t`The reply is empty. Write an answer, or choose a tool to call.`);
  if (!answersAt(stop).includes(answer.action))
    throw new UserError(t`This stop takes one of these answers: ${answersAt(stop).join(', ')}.`);
}

/** A rerun keeps the user's edited arguments, so that a change to the tool is the only difference. */
export function editedInput(step: LogEvent): Extract<Command, { kind: 'rerun' }>['input'] {
  return step.type === 'result' && step.call.proposed !== undefined ? step.call.input : undefined;
}

function setupIfChanged(state: BranchState, { setup }: Agent): EventBody[] {
  return sameJson(state.setup, setup) ? [] : [{ type: 'setup', setup }];
}
