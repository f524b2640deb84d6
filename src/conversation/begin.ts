import { UserError } from '../base/errors';
import { sameJson } from '../base/json';
import { t } from '../base/l10n';
import type { Agent, Setup } from '../core/agent';
import { type EventBody, type LogEvent, type Status, stopped } from '../core/log/events';
import { type BranchState, fold } from '../core/log/fold';
import { answersAt } from '../core/loop/gate';
import { abandon, unknownFate } from '../core/loop/tool-step';
import type { StartingImage } from '../core/ports/database';
import type { ConversationLog } from '../core/ports/store';
import { redoTurn } from './apply/redo';
import type { WriteStep } from './apply/steps';
import { setupAfter } from './given-context';
import type { Command } from './ports';

/** What a command appends before the loop takes over. */
export interface Opening {
  branch: string;
  /** For a new branch: the event that it grows from. */
  parent?: string;
  events: EventBody[];
}

const resumable: Status[] = ['failed', 'cancelled', 'limit'];

export function canResume(status: Status): boolean {
  return resumable.includes(status);
}

export function unknownBranch(branch: string): UserError {
  return new UserError(t`This agent has no branch "${branch}". "spotter show AGENT" lists its branches.`);
}

export function unknownStep(step: string): UserError {
  return new UserError(t`This agent has no step "${step}". "spotter show AGENT BRANCH" lists a branch's steps.`);
}

export function stateOf(log: ConversationLog, branch: string): BranchState {
  if (!log.tree.head(branch)) throw unknownBranch(branch);
  return fold(log.tree.path(branch));
}

/** Ends a turn that is held at a stop, or that a crash left open. */
export function closingEvents({ turn, held }: BranchState): EventBody[] {
  if (!turn || turn.ending) return [];
  const result = turn.running ? unknownFate(turn.running) : held && abandon(held.event.stop);
  return result ? [result, stopped] : [stopped];
}

export function startOn(data: StartingImage | null, { database }: Agent): Extract<EventBody, { type: 'start' }> {
  return { type: 'start', data, database: database?.name };
}

export function firstOpening(log: ConversationLog, text: string, agent: Agent, data: StartingImage | null): Opening {
  const events: EventBody[] = [startOn(data, agent), ...setupIfChanged(undefined, agent), { type: 'question', text }];
  return { branch: log.tree.id, events };
}

/** The stop, step or branch that a command names. */
export function targetOf(command: Command): string | undefined {
  return command.kind === 'answer' ? command.stop : command.kind === 'rerun' ? command.step : command.branch;
}

function branchOf(command: Exclude<Command, { kind: 'rerun' }>, { tree }: ConversationLog): string {
  return (command.kind === 'answer' ? tree.event(command.stop)?.branch : command.branch) ?? '';
}

/** The setup of the branch that a command goes on with, or of the step that it takes again. */
export function setupBefore(command: Command, log: ConversationLog): Setup | undefined {
  const { tree } = log;
  return setupAfter(
    command.kind === 'rerun' ? tree.pathTo(tree.event(command.step)) : tree.path(branchOf(command, log)),
  );
}

/** Undefined when the command came too late: its stop has been answered from another view. */
export function openingOf(
  command: Exclude<Command, { kind: 'redo' }>,
  log: ConversationLog,
  agent: Agent,
): Opening | undefined {
  if (command.kind === 'rerun') return rerunOpening(command, log, agent);
  const branch = branchOf(command, log);
  const state = stateOf(log, branch);
  const setup = setupIfChanged(state, agent);
  if (command.kind === 'ask') {
    return { branch, events: [...closingEvents(state), ...setup, questionAfter(state, command.text, command.now)] };
  }
  if (command.kind === 'answer') {
    if (state.held?.event.id !== command.stop) return undefined;
    if (command.answer.action === 'playModel' && !command.answer.text?.trim() && !command.answer.calls?.length) {
      throw new UserError(t`The reply is empty. Write an answer, or choose a tool to call.`);
    }
    if (answersAt(state.held.event.stop).includes(command.answer.action)) return { branch, events: setup };
    throw new UserError(t`This stop takes one of these answers: ${answersAt(state.held.event.stop).join(', ')}.`);
  }
  const ending = state.turn?.ending;
  if (!state.turn || (ending && !canResume(ending.status))) {
    throw new UserError(t`The last turn of this branch is finished. Ask a new question, or rerun one of its steps.`);
  }
  return { branch, events: ending ? [{ type: 'resume' }, ...setup] : setup };
}

/** A question that got no answer would go to the model with the next one, which might then act on it. */
function questionAfter({ turn }: BranchState, text: string, now: string | undefined): EventBody {
  const isUnanswered = turn !== undefined && ['cancelled', 'failed'].includes(turn.ending?.status ?? 'cancelled');
  return { type: 'question', text, ...(isUnanswered && { withdraws: true }), ...(now && { now }) };
}

export function redoOpening(
  { tree }: ConversationLog,
  branch: string,
  steps: WriteStep[],
  agent: Agent,
  data: StartingImage | null,
): Opening {
  const state = fold(tree.path(branch));
  const events: EventBody[] = [
    ...closingEvents(state),
    startOn(data, agent),
    { type: 'rerun', step: steps[0]?.event.id ?? '' },
    ...setupIfChanged(state, agent),
    ...redoTurn(tree, branch, steps),
  ];
  return { branch: tree.nextBranchId(), parent: tree.head(branch)?.id, events };
}

function rerunOpening(command: Extract<Command, { kind: 'rerun' }>, { tree }: ConversationLog, agent: Agent): Opening {
  const step = tree.event(command.step);
  const before = step && tree.before(step);
  if (!step || !before || !['question', 'reply', 'result'].includes(step.type)) throw unknownStep(command.step);
  if (command.question !== undefined && step.type !== 'question') {
    throw new UserError(t`${step.id} is not a question, so it cannot be given new words.`);
  }
  if (command.input !== undefined && step.type !== 'result') {
    throw new UserError(t`${step.id} is not a tool call, so it cannot be given arguments.`);
  }
  const input = command.input === undefined ? editedInput(step) : command.input;
  const events: EventBody[] = [
    { type: 'rerun', step: step.id, ...(input !== undefined && { input }) },
    ...setupIfChanged(fold(tree.pathTo(before)), agent),
  ];
  if (step.type === 'question')
    events.push(questionAfter(fold(tree.pathTo(before)), command.question ?? step.text, step.now));
  return { branch: tree.nextBranchId(), parent: before.id, events };
}

/** A call is taken again as it ran, so that a change to the tool is the only difference. */
function editedInput(step: LogEvent): Extract<Command, { kind: 'rerun' }>['input'] {
  return step.type === 'result' && step.call.proposed !== undefined ? step.call.input : undefined;
}

function setupIfChanged(state: BranchState | undefined, { setup }: Agent): EventBody[] {
  return sameJson(state?.setup, setup) ? [] : [{ type: 'setup', setup }];
}
