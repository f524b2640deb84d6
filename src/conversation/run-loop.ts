import { messageOf, UserError } from '../base/errors';
import { t } from '../base/l10n';
import type { Agent } from '../core/agent';
import type { EventBody } from '../core/log/events';
import type { Answer } from '../core/loop/gate';
import { runLoop } from '../core/loop/loop';
import type { Delta } from '../core/ports/model';
import type { ConversationLog } from '../core/ports/store';
import { applyBranch } from './apply/apply';
import { conflictText } from './apply/conflicts';
import { endingOfRedo } from './apply/redo';
import { isLive } from './apply/unapplied';
import type { Change, ControllerPorts } from './ports';
import type { Run } from './runs';

export interface LoopTarget {
  run: Run;
  /** Locked. */
  log: ConversationLog;
  branch: string;
  agent: Agent;
}

/** Connects the core's loop to a log, a provider and the tools, and tells the views what it does. */
export async function runOnBranch(
  { run, log, branch, agent }: LoopTarget,
  answer: Answer | undefined,
  ports: ControllerPorts,
  emit: (change: Change) => void,
): Promise<void> {
  const { signal } = run.abort;
  const append = (body: EventBody): void => {
    if (body.type !== 'request') run.live = { text: '', reasoning: '' };
    emit({ kind: 'event', event: log.append(branch, body) });
  };
  const onDelta = (delta: Delta): void => {
    if (delta.kind === 'text' || delta.kind === 'reasoning') run.live[delta.kind] += delta.text;
    run.live.activity =
      delta.kind === 'activity' ? delta.text : delta.kind === 'call' ? t`Calling ${delta.name}` : undefined;
    run.live.done = delta.kind === 'activity' ? delta.done : undefined;
    emit({ kind: 'delta', branch, delta });
  };
  // The model is not left to report a write that the file did not take: the turn fails instead.
  const applyNow = async (): Promise<void> => {
    const note = (body: EventBody): void => emit({ kind: 'event', event: log.append(branch, body, null) });
    const outcome = await applyBranch({ log, branch, agent, ports }, note);
    if (outcome.kind === 'conflict') throw new UserError(conflictText(outcome));
  };
  const onWrite = isLive(log.tree, branch, agent) ? applyNow : undefined;
  try {
    if (onWrite) ports.database.requireApply();
    // A conflict or a crash may have left a step behind, which the model must not be told is done.
    await onWrite?.();
    await runLoop(
      {
        events: () => log.tree.path(branch),
        append,
        setup: agent.setup,
        provider: ports.providers[agent.setup.model.provider],
        tools: ports.tools(agent),
        policy: run.policy,
        signal,
        onDelta,
        onWrite,
        endingOf: (turn) => endingOfRedo(log.tree, branch, turn),
        now: ports.now,
        wait: (ms) => ports.wait(ms, signal),
      },
      answer,
    );
  } catch (error) {
    // If it is the log that failed, this throws in turn, and says why.
    append({ type: 'ending', status: 'failed', message: messageOf(error) });
  }
}
