import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { RunOptions } from '../conversation/ports';
import { UserError } from '../core/errors';
import { type ModelChoice, parseModelChoice } from '../core/model-names';
import { canAsk } from './terminal';

/** The flags that several commands share. */
export interface Flags {
  json?: boolean;
  model?: string;
  approve?: boolean;
  apply?: boolean;
  download?: boolean;
  set?: string[];
}

/** A file named on the command line is looked for in the working folder first, then beside the agent file. */
export function modelChoiceOf(text: string): ModelChoice {
  const choice = parseModelChoice(text);
  return ['local', 'script'].includes(choice.provider) && choice.id && existsSync(choice.id)
    ? { ...choice, id: resolve(choice.id) }
    : choice;
}

export function runOptionsOf({ model, approve, set = [] }: Flags): RunOptions {
  const context = set.map((assignment): [string, string] => {
    const at = assignment.indexOf('=');
    if (at < 1) throw new UserError(`--set takes NAME=VALUE, but got "${assignment}".`);
    return [assignment.slice(0, at), assignment.slice(at + 1)];
  });
  return {
    model: model === undefined ? undefined : modelChoiceOf(model),
    context: Object.fromEntries(context),
    approvals: approve ? 'grant' : canAsk() ? 'ask' : 'refuse',
  };
}
