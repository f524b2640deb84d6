import { UserError } from '../../base/errors';
import { t } from '../../base/l10n';
import type { Command } from '../../conversation/commands';
import { conversationOf } from '../../core/log/event-tree';
import { turnsOf } from '../../core/log/fold';
import type { Answer } from '../../core/loop/gate';
import type { Breakpoints, Hit } from './breakpoints/breakpoints';
import type { Debuggee } from './debuggee';
import { type Rerun, withLoggedResult } from './held-result';
import { pointsAt } from './points';
import { type Position, stoppedPosition } from './position';

/** `over` means that there is nothing left to run. */
export type MoveResult = { hit?: Hit } | 'over';

/**
 * Carries out the debugger's step and restart commands. At the pending stop they answer the gate. Among the steps that were taken they move the
 * selection, so no model is called and no tool runs again.
 */
export class Stepper {
  constructor(
    private readonly debuggee: Debuggee,
    private readonly breakpoints: Breakpoints,
  ) {}

  async forward(action: 'step' | 'continue'): Promise<MoveResult> {
    if (this.isRunning) return {};
    const position = await stoppedPosition(this.debuggee);
    const { branch, hold, turn, place } = position;
    if (!position.isLast)
      return action === 'step' ? this.selectStep(position, position.index + 1) : this.seekBreakpoint(position, 1);
    if (hold?.stop.at === 'approval') {
      this.debuggee.showApproval(place.key);
      throw new UserError(t`This call needs your decision. Approve or deny it, in the chat or the debug toolbar.`);
    }
    const program = this.debuggee.controller.runningProgram(position.tree.id);
    if (program && program.branch !== branch) {
      this.debuggee.select({ branch: program.branch });
      return {};
    }
    const canGoOn = !turn.ending || turn.ending.status === 'limit';
    if (!canGoOn) return 'over';
    const command: Command = hold ? { kind: 'answer', stop: hold.id, answer: { action } } : { kind: 'resume', branch };
    await this.debuggee.start(command, action === 'step');
    return {};
  }

  async back(action: 'step' | 'continue'): Promise<MoveResult> {
    if (this.isRunning) return {};
    const position = await stoppedPosition(this.debuggee);
    return action === 'step'
      ? this.selectStep(position, Math.max(position.index - 1, 0))
      : this.seekBreakpoint(position, -1);
  }

  /** Takes the turn again on a new branch, with today's agent file. */
  async restartTurn(stepping: boolean): Promise<void> {
    const { controller } = this.debuggee;
    const { branch } = this.debuggee.selection();
    if (branch && this.isRunning) await this.stopOwnLoop(branch);
    // What still runs is a program, which has no position, so its last turn is meant.
    const running = branch && this.isRunning && turnsOf((await controller.open(branch)).tree, branch).at(-1);
    const turn = running || (await stoppedPosition(this.debuggee)).turn;
    await this.debuggee.start({ kind: 'rerun', step: turn.key }, stepping);
  }

  /**
   * Holds before the step on a new branch. A step that has not been taken yet is at its start already. Resolves to
   * false if the user declined the rerun.
   */
  async restartStep({ hold, tree, branch, place }: Position, edit: Pick<Rerun, 'input'> = {}): Promise<boolean> {
    if (hold && hold.stop.at !== 'result') return true;
    // What has run stays on the branch where it ran. A step would also apply it, under `apply: auto`.
    if (hold) await this.stopOwnLoop(branch);
    const rerun = withLoggedResult({ kind: 'rerun', step: place.event.id, ...edit }, tree);
    return Boolean(await (await this.debuggee.start(rerun, true)).finished);
  }

  async answer(stop: string, answer: Answer): Promise<void> {
    await (await this.debuggee.start({ kind: 'answer', stop, answer })).finished;
  }

  /** A second key press can arrive before the editor knows that the loop runs. It is ignored. */
  private get isRunning(): boolean {
    return this.debuggee.controller.live(this.debuggee.selection().branch) !== undefined;
  }

  /** A program is left running. Its rerun ends it, once the user has agreed to that. */
  private async stopOwnLoop(branch: string): Promise<void> {
    const { controller } = this.debuggee;
    if (!controller.runningProgram(conversationOf(branch))) await controller.stop(branch);
  }

  /** To the nearest step at which a breakpoint would have held, else to that end of the branch. */
  private async seekBreakpoint(position: Position, by: 1 | -1): Promise<MoveResult> {
    const { places, tree } = position;
    for (let index = position.index + by, place = places[index]; place; index += by, place = places[index]) {
      for (const point of pointsAt(place, tree)) {
        const hit = await this.breakpoints.hitAt(point);
        const name = point.stop.at === 'call' ? point.stop.call.name : undefined;
        const note = name && t`${name} has run at this step. Step Back shows the data before it.`;
        if (hit) return { ...this.selectStep(position, index), hit: { note, ...hit } };
      }
    }
    return this.selectStep(position, by > 0 ? places.length - 1 : 0);
  }

  private selectStep({ branch, places }: Position, index: number): { hit?: Hit } {
    this.debuggee.select({ branch, key: index < places.length - 1 ? places[index]?.key : undefined });
    return {};
  }
}
