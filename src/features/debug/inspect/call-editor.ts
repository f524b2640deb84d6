import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { setupAfter } from '../../../conversation/given-context';
import { typedCall } from '../../../conversation/typed-call';
import type { Debuggee } from '../debuggee';
import { type Position, stoppedPosition } from '../position';
import type { Stepper } from '../stepper';
import { type JsonPath, typedValue, withValue } from './values';

/** Set Value, for the call at one position. A step that was taken is never changed: it is rerun on a new branch. */
export class CallEditor {
  constructor(
    private readonly debuggee: Debuggee,
    private readonly stepper: Stepper,
    private readonly position: Position,
  ) {}

  setArgument(path: JsonPath, text: string): Promise<void> {
    return this.setInput(JSON.stringify(withValue(this.position.call?.call.input, path, typedValue(text))));
  }

  async setInput(json: string): Promise<void> {
    const { hold, call, tree, place } = this.position;
    const setup = setupAfter(tree.pathTo(place.event));
    const edited = typedCall(call?.call.name ?? '', json);
    const problem = edited.broken
      ? t`The arguments are not valid JSON: ${edited.broken.error}.`
      : await this.debuggee.controller.inputProblem(edited, setup);
    // Arguments that are wrong in two places are mended one at a time, and checked again when the call runs.
    const wasInvalid = !edited.broken && call && (await this.debuggee.controller.inputProblem(call.call, setup));
    if (problem && !wasInvalid) throw new UserError(problem);
    const { input } = edited;
    if (hold && hold.stop.at !== 'result') await this.stepper.answer(hold.id, { action: 'editInput', input });
    else if (!(await this.stepper.restartStep(this.position, { input })))
      throw new UserError(t`The program was not rerun, so the arguments are as they were.`);
  }

  async setResult(typed: string): Promise<void> {
    const value = typedValue(typed);
    const text = typeof value === 'string' ? value : typed;
    let { hold } = this.position;
    if (this.position.tree.launches.length > 0 && hold?.stop.at !== 'result')
      throw new UserError(t`A program runs its own tools, so a result can be set only while it is held after it ran.`);
    if (!hold) {
      if (this.position.call?.record?.changes) {
        throw new UserError(
          t`This call changed rows, which a result of your own would drop. Restart its frame, step until it has run, and set the result then.`,
        );
      }
      await this.stepper.restartStep(this.position);
      ({ hold } = await stoppedPosition(this.debuggee));
    }
    if (hold) await this.stepper.answer(hold.id, { action: 'setResult', text });
  }
}
