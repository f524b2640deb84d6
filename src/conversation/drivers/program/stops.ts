import type { JsonObject } from '../../../base/json';
import { type CallRecord, callOf, withInput } from '../../../core/log/calls';
import type { Stop } from '../../../core/log/events';
import { type Answer, holds } from '../../../core/loop/gate';
import { withResult } from '../../../core/loop/tool-step';
import type { Run } from '../../runs';
import type { ProgramConversation } from './record/conversation';

/**
 * The gate for a program. The program lives on while it is held, so a stop is also a promise here. The command that was
 * under way ends at it, and the answer's command takes over.
 */
export class ProgramStops {
  /** Goes on from the pending stop. There is no answer once the program has ended. */
  private resume?: (answer: Answer | undefined) => void;
  private isOver = false;
  private heldIn?: ProgramConversation;

  constructor(
    public run: Run,
    private readonly onHold: (branch: string) => void,
  ) {}

  get isHeld(): boolean {
    return this.resume !== undefined;
  }

  /** The request that waits at the pending stop. */
  get heldRequest(): JsonObject | undefined {
    return this.isHeld ? this.heldIn?.call?.body : undefined;
  }

  answer(run: Run, answer: Answer): void {
    this.run = run;
    this.release(answer);
  }

  end(): void {
    this.isOver = true;
    this.release(undefined);
  }

  /** The user's answer, if the gate holds here. */
  async at(conversation: ProgramConversation, stop: Stop): Promise<Answer | undefined> {
    return (await holds(this.run.policy, stop, conversation.state)) ? this.hold(conversation, stop) : undefined;
  }

  /** Holds each call of a reply before the program sees it. Resolves to whether the user changed any. */
  async atCalls(conversation: ProgramConversation): Promise<boolean> {
    for (let { call } of conversation.openCalls) {
      let answer = await this.at(conversation, { at: 'call', call, inProgram: true });
      while (answer?.action === 'editInput') {
        call = withInput(callOf(call), answer.input);
        answer = await this.hold(conversation, { at: 'call', call, inProgram: true });
      }
    }
    if (conversation.state.held && !this.isOver) conversation.append({ type: 'released' });
    return conversation.openCalls.some(({ call }) => call.proposed !== undefined);
  }

  /** Holds a result before the model sees it. Resolves to it as the user left it. */
  async atResult(conversation: ProgramConversation, result: CallRecord): Promise<CallRecord> {
    let call = result;
    let answer = await this.at(conversation, { at: 'result', call });
    while (answer?.action === 'setResult') {
      call = withResult({ at: 'result', call }, answer.text);
      answer = await this.hold(conversation, { at: 'result', call });
    }
    return call;
  }

  private async hold(conversation: ProgramConversation, stop: Stop): Promise<Answer | undefined> {
    if (this.isOver) return undefined;
    conversation.append({ type: 'hold', stop, stepping: this.run.policy.stepping });
    return new Promise((resolve) => {
      this.resume = resolve;
      this.heldIn = conversation;
      this.onHold(conversation.branch ?? '');
    });
  }

  private release(answer: Answer | undefined): void {
    const { resume } = this;
    this.resume = undefined;
    resume?.(answer);
  }
}
