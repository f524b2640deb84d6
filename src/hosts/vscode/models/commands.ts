import { parseModelChoice } from '../../../core/model-names';
import type { Commands } from '../commands/register';
import type { Services } from '../services';
import { chooseModel } from './model-picker';

export function registerModels({ actions }: Services): Commands {
  return {
    chooseModel: (model?: unknown) =>
      chooseModel(actions.requireAgent(), typeof model === 'string' ? parseModelChoice(model) : undefined),
  };
}
