import { UserError } from '../../base/errors';
import { t } from '../../base/l10n';
import type { Controller } from '../../conversation/controller';
import { unknownStep } from '../../conversation/lookup';
import type { EventTree } from '../../core/log/event-tree';
import type { EventOf } from '../../core/log/events';
import { fold } from '../../core/log/fold';
import { launchOf } from '../../core/log/program-runs';
import { type Setup, specOf } from '../../core/log/setup';
import type { BranchState } from '../../core/log/state';
import { dueForSummary } from '../../core/loop/history';
import { buildRequest } from '../../core/loop/request';
import { modelLabel, withChoice } from '../../core/model-names';
import type { ModelChoice, ModelRequest, ModelSettings } from '../../core/ports/model';
import { type SetupChange, type SetupParts, setupChanges } from '../compare/setup-changes';
import { programRequest } from './program-request';

export const defaultTimes = 10;
export const maxTimes = 100;

/** One side of the comparison: a request that is sent many times. */
export interface ResampleSide {
  name: 'recorded' | 'today';
  request: ModelRequest;
  /** Equal for requests whose replies can be counted together. */
  identity: string;
}

export interface ResamplePlan {
  step: EventOf<'reply' | 'hold'>;
  /** The conversation as the model saw it. */
  state: BranchState;
  /** The recorded request, and today's unless it is the same. */
  sides: ResampleSide[];
  changes: SetupChange[];
  /** The recorded model, when another was chosen in its place. */
  replaced?: string;
  /** The request is a program's, and what that would send today is not known. */
  isProgram: boolean;
}

export function checkedTimes(times: unknown): number {
  const amount = typeof times === 'string' && /^\d+$/.test(times) ? Number(times) : times;
  if (typeof amount === 'number' && Number.isInteger(amount) && amount >= 1 && amount <= maxTimes) return amount;
  throw new UserError(t`The number of times must be a whole number from 1 to ${maxTimes}, not "${String(times)}".`);
}

/** A chosen model answers on both sides, so that the edit to the file is the only difference between them. */
export async function planResample(
  controller: Controller,
  key: string,
  choice: ModelChoice | undefined,
): Promise<ResamplePlan> {
  const log = await controller.find(key);
  if (!log) throw unknownStep(key);
  const step = decisionAt(log.tree, key);
  const state = fold(log.tree.pathTo(step).slice(0, -1));
  if (!state.setup)
    throw new UserError(t`The log has no prompt or tools for this step. Rerun it, and resample the new step.`);
  if (dueForSummary(state, state.setup)) {
    throw new UserError(
      t`The model call here would summarize earlier turns, which is no decision. Step past it, and resample the next.`,
    );
  }
  const isProgram = launchOf(log.tree, step) !== undefined;
  const model = withChoice(state.setup.model, choice?.provider === 'program' ? undefined : choice);
  const recorded = { ...state.setup, model };
  // The history stays as it was sent then, whatever today's file would leave out of it.
  const today = {
    ...(isProgram ? recorded : (await controller.agent({ model: choice })).setup),
    conversationManager: recorded.conversationManager,
  };
  const build = isProgram ? programRequest : buildRequest;
  const [before, after] = [sideOf('recorded', build(state, recorded)), sideOf('today', build(state, today))];
  const isSame = before.identity === after.identity;
  return {
    step,
    state,
    isProgram,
    sides: isSame ? [before] : [before, after],
    changes: isSame ? [] : setupChanges(seenByModel(recorded), seenByModel(today)),
    replaced: modelLabel(recorded.model) === modelLabel(state.setup.model) ? undefined : modelLabel(state.setup.model),
  };
}

/** A call's key begins with the reply that asked for it, and that is the decision. */
function decisionAt(tree: EventTree, key: string): ResamplePlan['step'] {
  const event = tree.event(key.replace(/\.\d+$/, ''));
  if (!event) throw unknownStep(key);
  if (event.type === 'reply' || (event.type === 'hold' && event.stop.at === 'model')) return event;
  const asker = event.type === 'result' && tree.pathTo(event).findLast(({ type }) => type === 'reply');
  throw new UserError(
    asker
      ? t`${key} is a tool call. Resample ${asker.id}, the model step that asked for it.`
      : t`Only a model step can be resampled. Choose a reply, or a stop before a model call.`,
  );
}

function sideOf(name: ResampleSide['name'], request: ModelRequest): ResampleSide {
  const model = Object.entries(sentSettings(request.model)).sort();
  return { name, request, identity: JSON.stringify({ ...request, model }) };
}

function sentSettings({ price: _price, idleSeconds: _idle, ...sent }: ModelSettings): ModelSettings {
  return sent;
}

function seenByModel({ system, model, toolChoice, tools }: Setup): SetupParts {
  return { system, model: sentSettings(model), toolChoice, tools: tools.filter(({ enabled }) => enabled).map(specOf) };
}
