import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { UserError } from '../../base/errors';
import type { RunOptions } from '../../conversation/commands';
import type { Controller } from '../../conversation/controller';
import type { Context } from '../../core/log/setup';
import { parseModelChoice } from '../../core/model-names';
import type { ModelChoice } from '../../core/ports/model';
import { namesSetBy } from '../../data/context-values';
import { canAsk } from './terminal';

/** The flags that several commands share. */
export interface Flags {
  json?: boolean;
  model?: string;
  approve?: boolean;
  apply?: boolean;
  download?: boolean;
  fresh?: boolean;
  set?: string[];
}

/** A file named on the command line is looked for in the working folder first, then beside the agent file. */
export function modelChoiceOf(text: string): ModelChoice {
  const choice = parseModelChoice(text);
  return ['local', 'script'].includes(choice.provider) && choice.id && existsSync(choice.id)
    ? { ...choice, id: resolve(choice.id) }
    : choice;
}

/** `target` is the branch or step that the command goes on from. */
export async function runOptionsOf(
  controller: Controller,
  { model, approve, set = [] }: Flags,
  target?: string,
): Promise<RunOptions> {
  const assignments = set.map((assignment): [string, string] => {
    const at = assignment.indexOf('=');
    if (at < 1) throw new UserError(`--set takes NAME=VALUE, but got "${assignment}".`);
    return [assignment.slice(0, at), assignment.slice(at + 1)];
  });
  const agent = set.length > 0 ? await controller.agent() : undefined;
  // A name that only a tool sets has no type in the file, and a plain whole number is most likely an id.
  const sampleOf = (name: string, text: string): unknown =>
    agent?.context[name] ??
    (namesSetBy(agent?.setup.tools ?? []).includes(name) && /^(0|-?[1-9]\d{0,14})$/.test(text) ? 0 : '');
  return {
    model: model === undefined ? undefined : modelChoiceOf(model),
    context: Object.fromEntries(assignments.map(([name, text]) => [name, typedLike(sampleOf(name, text), name, text)])),
    givenAt: (await controller.find(target))?.tree.nextEventId(),
    approvals: approve ? 'grant' : canAsk() ? 'ask' : 'refuse',
  };
}

/** SQLite ranks any text above any number, so "1" as text would pass `$level >= 5`. */
function typedLike(inFile: unknown, name: string, text: string): Context[string] {
  const refusal = (wanted: string): UserError =>
    new UserError(`--set ${name} takes ${wanted}, as in the agent file, but got "${text}".`);
  // An empty value stands for none, whatever the type.
  if (text === '') return text;
  if (typeof inFile === 'boolean') {
    if (!/^(true|false|1|0)$/i.test(text)) throw refusal('true or false');
    return /^(true|1)$/i.test(text);
  }
  if (typeof inFile !== 'number') return text;
  if (!/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text)) throw refusal('a number');
  if (Math.abs(Number(text)) > Number.MAX_SAFE_INTEGER) throw refusal('a number below 2^53');
  return Number(text);
}
