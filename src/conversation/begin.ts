import type { Agent, Context } from '../core/agent';
import { abandon, unknownFate } from '../core/call-step';
import type { StartingImage } from '../core/database';
import { UserError } from '../core/errors';
import { type EventBody, type LogEvent, type Status, stopped } from '../core/events';
import { type BranchState, fold } from '../core/fold';
import { answersAt } from '../core/gate';
import { sameJson } from '../core/json';
import { t } from '../core/l10n';
import type { ConversationLog } from '../core/store';
import { givenIn, setupAfter } from './given-context';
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

export function startOn(data: StartingImage | null, { database }: Agent): EventBody {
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

/** The context values that were given to the branch that a command goes on with, or to the step that it takes again. */
export function givenBefore(command: Command, log: ConversationLog): Context {
  const { tree } = log;
  const path = command.kind === 'rerun' ? tree.pathTo(tree.event(command.step)) : tree.path(branchOf(command, log));
  return givenIn(setupAfter(path));
}

/** Undefined when the command came too late: its stop has been answered from another view. */
export function openingOf(command: Command, log: ConversationLog, agent: Agent): Opening | undefined {
  if (command.kind === 'rerun') return rerunOpening(command, log, agent);
  const branch = branchOf(command, log);
  const state = stateOf(log, branch);
  const setup = setupIfChanged(state, agent);
  if (command.kind === 'ask') {
    return { branch, events: [...closingEvents(state), ...setup, { type: 'question', text: command.text }] };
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
  if (step.type === 'question') events.push({ type: 'question', text: command.question ?? step.text });
  return { branch: tree.nextBranchId(), parent: before.id, events };
}

/** A call is taken again as it ran, so that a change to the tool is the only difference. */
function editedInput(step: LogEvent): Extract<Command, { kind: 'rerun' }>['input'] {
  return step.type === 'result' && step.call.proposed !== undefined ? step.call.input : undefined;
}

function setupIfChanged(state: BranchState | undefined, { setup }: Agent): EventBody[] {
  return sameJson(state?.setup, setup) ? [] : [{ type: 'setup', setup }];
}
