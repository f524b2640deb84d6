import { isObject, type Json } from '../../base/json';
import { inEnglish, t } from '../../base/l10n';
import type { Flaw, SchemaLimits, Schemas } from '../../base/problems';
import { normalizeInput } from '../../base/schema/normalize';
import { listOf } from '../../base/schema/parts';
import { suggestion } from '../../base/suggest';
import { summarize } from '../../base/text';
import type { Call } from '../../core/log/calls';
import { isCode, type Tool } from '../../core/log/setup';
import { propertiesOf, standsForInteger, typesOf } from '../../data/bindings';
import { withoutRefusedNulls } from './null-arguments';

const maxListed = 10;

type Arguments = Pick<Call, 'input' | 'broken'>;

/** Why these arguments cannot be used, in words that a model can act on; undefined when they can. */
export async function problemForModel(
  tool: Tool,
  call: Arguments,
  schemas: Schemas,
  limits: SchemaLimits,
): Promise<string | undefined> {
  if (call.broken) {
    const received = `They were: ${summarize(call.broken.json, 300)}`;
    return `The arguments for ${tool.name} are not valid JSON (${call.broken.error}). ${received}\n${describeUsage(tool)}`;
  }
  const flaws = await findFlaws(tool, call.input, 'The input', schemas, limits);
  return flaws.length > 0
    ? `The arguments for ${tool.name} are not valid:\n${listFlaws(flaws)}\n${describeUsage(tool)}`
    : undefined;
}

/** The same for a person who is typing them: in their language, and a line for each flaw. */
export async function problemForPerson(
  tool: Tool,
  { input, broken }: Arguments,
  schemas: Schemas,
  limits: SchemaLimits,
): Promise<string | undefined> {
  if (broken) return t`The arguments are not valid JSON: ${broken.error}.`;
  const flaws = await findFlaws(tool, input, t`The input`, schemas, limits);
  const lines = flaws.slice(0, maxListed).map((flaw) => flaw.message + quotingAdvice(tool, input, flaw));
  if (flaws.length > maxListed) lines.push(t`… and ${flaws.length - maxListed} more`);
  return lines.join('\n') || undefined;
}

function quotingAdvice(tool: Tool, input: Json, { path: [name], onKey }: Flaw): string {
  if (typeof name !== 'string' || onKey || !isObject(input)) return '';
  const [value, types] = [input[name], typesOf(tool, name)];
  const isBare = typeof value === 'number' || typeof value === 'boolean';
  const wantsText = types.includes('string') && types.every((type) => type === 'string' || type === 'null');
  return isBare && wantsText ? ` ${t`Put it in double quotes: "${String(value)}".`}` : '';
}

async function findFlaws(
  tool: Tool,
  given: Json,
  noun: string,
  schemas: Schemas,
  limits: SchemaLimits,
): Promise<Flaw[]> {
  const input = await withoutRefusedNulls(tool, withIntegersAsNumbers(tool, given), schemas, limits);
  const flaws = await schemas.validate(normalizeInput(tool.input), input, noun, limits);
  const found = [...roundedNumbers(tool, given), ...flaws];
  return found.length > 0 ? found : misnamedArguments(tool, given);
}

function flawAt(name: string, write: () => string): Flaw {
  return { path: [name], message: write(), english: inEnglish(write) };
}

export function listFlaws(flaws: Flaw[]): string {
  const lines = flaws.slice(0, maxListed).map((flaw) => `- ${flaw.english ?? flaw.message}`);
  if (flaws.length > maxListed) lines.push(`- and ${flaws.length - maxListed} more.`);
  return lines.join('\n');
}

/** SQL is given every digit of a 64-bit integer. Validation uses the nearest number. */
function withIntegersAsNumbers(tool: Tool, input: Json): Json {
  if (!isObject(input)) return input;
  return Object.fromEntries(
    Object.entries(input).map(([name, value]) => [name, standsForInteger(tool, name, value) ? Number(value) : value]),
  );
}

/** A rounded integer could name another row. */
function roundedNumbers(tool: Tool, input: Json): Flaw[] {
  return Object.entries(isObject(input) ? input : {}).flatMap(([name, value]) => {
    const types = typesOf(tool, name);
    const largest = types.includes('integer') ? Number.MAX_SAFE_INTEGER : Number.MAX_VALUE;
    const isRounded =
      typeof value === 'number'
        ? Math.abs(value) > largest
        : isCode(tool) && standsForInteger(tool, name, value) && !types.includes('string');
    return isRounded ? flawAt(name, () => t`${name} is too large to be passed exactly as a JSON number.`) : [];
  });
}

/**
 * An unknown argument beside a missing one is probably a misspelling, and the tool would get NULL in its place. Code
 * may take arguments that it does not declare, so for code the two names must also be similar.
 */
function misnamedArguments(tool: Tool, input: Json): Flaw[] {
  if (!isObject(input)) return [];
  const known = Object.keys(propertiesOf(tool));
  const missing = known.filter((name) => !Object.hasOwn(input, name));
  const unknown = missing.length > 0 ? Object.keys(input).filter((name) => !known.includes(name)) : [];
  return unknown
    .filter((name) => !isCode(tool) || suggestion(name, missing))
    .map((name) => flawAt(name, () => t`${summarize(name, 80)} is not a known key.${suggestion(name, missing)}`));
}

function describeUsage(tool: Tool): string {
  const required = listOf(normalizeInput(tool.input).required);
  const fields = Object.entries(propertiesOf(tool)).map(([name, property]) => {
    const type = isObject(property) && property.type ? `${[property.type].flat().join(' or ')}, ` : '';
    return `${name} (${type}${required.includes(name) ? 'required' : 'optional'})`;
  });
  const leaveOut = Object.keys(propertiesOf(tool)).some((name) => !required.includes(name))
    ? ' Leave out an optional one that has no value.'
    : '';
  return fields.length > 0
    ? `Call it again with a JSON object of: ${fields.join(', ')}.${leaveOut}`
    : 'Call it again with {}.';
}
