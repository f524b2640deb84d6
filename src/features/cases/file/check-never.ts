import { isObject, type JsonObject, own } from '../../../base/json';
import { t } from '../../../base/l10n';
import { BadFile, type Flaw, type Schemas } from '../../../base/problems';
import { normalizeInput } from '../../../base/schema/normalize';
import { suggestion } from '../../../base/suggest';
import type { Tool } from '../../../core/log/setup';
import { type CallPattern, type Case, patternOf } from '../case';

/**
 * A `never` that no call can match would pass whatever the model does. A program's `tools` are
 * partial: those that one run offered.
 */
export async function requireMatchableNevers(
  { checks, locate }: Case,
  tools: Tool[],
  schemas: Schemas,
  arePartial = false,
): Promise<void> {
  const problems = [];
  for (const { expect, path } of checks)
    for (const [index, forbidden] of (expect.never ?? []).entries())
      for (const flaw of await flawsOf(patternOf(forbidden), tools, schemas, arePartial))
        problems.push(locate([...path, 'never', index, ...flaw.path], flaw.message));
  if (problems.length > 0) throw new BadFile(problems);
}

async function flawsOf(
  { tool: name, input = {} }: CallPattern,
  tools: Tool[],
  schemas: Schemas,
  arePartial: boolean,
): Promise<Flaw[]> {
  const tool = tools.find((each) => each.name === name);
  if (!tool && arePartial) return [];
  if (!tool) {
    const known = tools.map((each) => each.name);
    const advice = suggestion(name, known) || ` ${t`Correct the name, or remove it.`}`;
    return [{ path: ['tool'], message: t`The agent has no tool named ${name}.` + advice }];
  }
  const { properties } = normalizeInput(tool.input);
  if (!isObject(properties)) return [];
  const flaws: Flaw[] = [];
  for (const [key, value] of Object.entries(input)) {
    const [declared, known] = [own(properties, key), Object.keys(properties)];
    const found = declared
      ? (await schemas.validate(typeOf(declared), value, key)).map(({ message }) => message)
      : [
          t`${name} has no argument named ${key}.` +
            (suggestion(key, known) || ` ${t`Correct the name, or remove it.`}`),
        ];
    flaws.push(...found.map((message) => ({ path: ['input', key], message })));
  }
  return flaws;
}

/** Only `type` and `enum` are checked, since a model can still send a value that breaks the other rules. */
function typeOf(schema: unknown): JsonObject {
  if (!isObject(schema)) return {};
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => ['type', 'enum'].includes(keyword)));
}
