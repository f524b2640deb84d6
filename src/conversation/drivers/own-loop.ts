import { messageOf, UserError } from '../../base/errors';
import { stateOf } from '../../core/log/fold';
import type { Answer } from '../../core/loop/gate';
import { runLoop } from '../../core/loop/loop';
import type { LoopPorts } from '../../core/loop/loop-ports';
import { interruptedResult } from '../../core/loop/tool-step';
import { applyBranch } from '../apply/apply';
import { conflictText } from '../apply/conflicts';
import { endingOfRedo } from '../apply/redo';
import { isAutoApplied } from '../apply/unapplied';
import { closingEvents } from '../opening';
import type { ControllerPorts } from '../ports';
import type { DrivenBranch, Driver, LockedBranch } from './driver';

/** Spotter's own loop, on the agent file's model and tools. */
export class OwnLoop implements Driver {
  constructor(private readonly ports: ControllerPorts) {}

  start(on: DrivenBranch): Promise<void> {
    return this.drive(on);
  }

  answer(on: DrivenBranch, answer: Answer): Promise<void> {
    return this.drive(on, answer);
  }

  stop({ writer, branch }: LockedBranch): void {
    for (const event of closingEvents(stateOf(writer.conversation.tree, branch))) writer.append(branch, event);
  }

  loopPorts({ writer, branch, agent, run }: DrivenBranch): LoopPorts {
    const { tree } = writer.conversation;
    const { providers, tools, now, wait } = this.ports;
    return {
      events: () => tree.path(branch),
      append(event) {
        if (event.type !== 'request') run.clearLive();
        writer.append(branch, event);
      },
      setup: agent.setup,
      providers,
      tools: tools(agent),
      policy: run.policy,
      signal: run.signal,
      onDelta: (delta) => run.show(delta),
      endingOf: (turn) => endingOfRedo(tree, branch, turn),
      now,
      wait,
    };
  }

  private async drive(on: DrivenBranch, answer?: Answer): Promise<void> {
    const loop = this.loopPorts(on);
    const onWrite = isAutoApplied(on.writer.conversation.tree, on.branch, on.agent)
      ? () => this.applyNow(on)
      : undefined;
    try {
      if (onWrite) this.ports.database.requireApply(on.agent.database);
      // A conflict or a crash may have left a step unapplied. It is applied before the model is told that it is done.
      await onWrite?.();
      await runLoop({ ...loop, onWrite }, answer);
    } catch (error) {
      // If the log itself failed, these appends throw its error.
      const running = stateOf(on.writer.conversation.tree, on.branch).turn?.running;
      if (running) loop.append(interruptedResult(running));
      loop.append({ type: 'ending', status: 'failed', message: messageOf(error) });
    }
  }

  /** A conflict fails the turn, so that the model does not report a write that the file lacks. */
  private async applyNow({ writer, branch, agent }: DrivenBranch): Promise<void> {
    const outcome = await applyBranch({ log: writer.conversation, branch, agent, ports: this.ports }, writer);
    if (outcome.kind === 'conflict') throw new UserError(conflictText(outcome));
  }
}
