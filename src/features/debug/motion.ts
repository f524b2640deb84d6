import { UserError } from '../../base/errors';
import { t } from '../../base/l10n';
import type { Command } from '../../conversation/commands';
import type { Answer } from '../../core/loop/gate';
import type { Breakpoints, Hit } from './breakpoints/breakpoints';
import type { Debuggee } from './debuggee';
import { pointsAt } from './points';
import { type Position, stoppedPosition } from './position';

/** `over` means that there is nothing left to run. */
export type Moved = { hit?: Hit } | 'over';

/**
 * The debugger's buttons. At the pending stop they answer the gate. Among the steps that were taken they move the
 * selection, so no model is called and no tool runs again.
 */
export class Motion {
  constructor(
    private readonly debuggee: Debuggee,
    private readonly breakpoints: Breakpoints,
  ) {}

  async forward(action: 'step' | 'continue'): Promise<Moved> {
    if (this.isRunning) return {};
    const position = await stoppedPosition(this.debuggee);
    const { branch, hold, turn, place } = position;
    if (!position.isLast) return action === 'step' ? this.go(position, position.index + 1) : this.seek(position, 1);
    if (hold?.stop.at === 'approval') {
      this.debuggee.showApproval(place.key);
      throw new UserError(t`This call needs your decision. Approve or deny it, in the chat or the debug toolbar.`);
    }
    const canGoOn = !turn.ending || turn.ending.status === 'limit';
    if (!canGoOn) return 'over';
    const command: Command = hold ? { kind: 'answer', stop: hold.id, answer: { action } } : { kind: 'resume', branch };
    await this.debuggee.start(command, action === 'step');
    return {};
  }

  async back(action: 'step' | 'continue'): Promise<Moved> {
    if (this.isRunning) return {};
    const position = await stoppedPosition(this.debuggee);
    return action === 'step' ? this.go(position, Math.max(position.index - 1, 0)) : this.seek(position, -1);
  }

  /** Takes the turn again on a new branch, with today's agent file. */
  async restartTurn(stepping: boolean): Promise<void> {
    const { controller } = this.debuggee;
    const { branch } = this.debuggee.selection();
    if (controller.live(branch)) await controller.stop(branch);
    await this.debuggee.start({ kind: 'rerun', step: (await stoppedPosition(this.debuggee)).turn.key }, stepping);
  }

  /** Holds before the step on a new branch. A step that has not been taken yet is at its start already. */
  async restartStep(position: Position, edit: Pick<Extract<Command, { kind: 'rerun' }>, 'input'> = {}): Promise<void> {
    const { hold, tree, branch, place } = position;
    if (hold && hold.stop.at !== 'result') return;
    // What has run stays on the branch where it ran. A step would also apply it, under `apply: auto`.
    if (hold) await this.debuggee.controller.stop(branch);
    const step = hold ? tree.path(branch).findLast(({ type }) => type === 'result') : place.event;
    await (await this.debuggee.start({ kind: 'rerun', step: step?.id ?? '', ...edit }, true)).finished;
  }

  async answer(stop: string, answer: Answer): Promise<void> {
    await (await this.debuggee.start({ kind: 'answer', stop, answer })).finished;
  }

  /** A key that is pressed again before the editor has heard that the loop runs is dropped. */
  private get isRunning(): boolean {
    return this.debuggee.controller.live(this.debuggee.selection().branch) !== undefined;
  }

  /** To the nearest step at which a breakpoint would have held, else to that end of the branch. */
  private async seek(position: Position, by: 1 | -1): Promise<Moved> {
    const { places, tree } = position;
    for (let index = position.index + by, place = places[index]; place; index += by, place = places[index]) {
      for (const point of pointsAt(place, tree)) {
        const hit = await this.breakpoints.hitAt(point);
        const name = point.stop.at === 'call' ? point.stop.call.name : undefined;
        const note = name && t`${name} has run at this step. Step Back shows the data before it.`;
        if (hit) return { ...this.go(position, index), hit: { note, ...hit } };
      }
    }
    return this.go(position, by > 0 ? places.length - 1 : 0);
  }

  private go({ branch, places }: Position, index: number): { hit?: Hit } {
    this.debuggee.select({ branch, key: index < places.length - 1 ? places[index]?.key : undefined });
    return {};
  }
}
