import { isCode, type Tool } from '../core/agent';
import { propertiesOf, standsForInteger, typesOf } from '../core/bindings';
import type { Call } from '../core/calls';
import { isObject, type Json } from '../core/json';
import type { Flaw, SchemaLimits, Schemas } from '../core/problems';
import { didYouMean } from '../core/suggest';
import { summarize } from '../core/text';

const maxListed = 10;

/** Why these arguments cannot be used, in words that a model can act on; undefined when they can. */
export async function inputProblem(
  tool: Tool,
  call: Pick<Call, 'input' | 'broken'>,
  schemas: Schemas,
  limits: SchemaLimits,
): Promise<string | undefined> {
  if (call.broken) {
    const came = `They were: ${summarize(call.broken.json, 300)}`;
    return `The arguments for ${tool.name} are not valid JSON (${call.broken.error}). ${came}\n${usage(tool)}`;
  }
  const input = asValidated(tool, call.input);
  const found = [
    ...roundedNumbers(tool, call.input),
    ...(await schemas.validate(tool.input, input, 'The input', limits)),
  ];
  const flaws = found.length > 0 ? found : misnamedArguments(tool, input);
  return flaws.length > 0
    ? `The arguments for ${tool.name} are not valid:\n${listFlaws(flaws)}\n${usage(tool)}`
    : undefined;
}

export function listFlaws(flaws: Flaw[]): string {
  const lines = flaws.slice(0, maxListed).map((flaw) => `- ${flaw.english ?? flaw.message}`);
  if (flaws.length > maxListed) lines.push(`- and ${flaws.length - maxListed} more.`);
  return lines.join('\n');
}

/** SQL is given every digit of a 64-bit integer. The schema's checks can do with the nearest number. */
function asValidated(tool: Tool, input: Json): Json {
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
    return isRounded ? { path: [name], message: `${name} is too large to be passed exactly as a JSON number.` } : [];
  });
}

/**
 * An unknown argument beside a missing one is most likely that one misnamed, and the tool would take NULL for it. Code
 * may want arguments that it does not declare, so there the names must be alike.
 */
function misnamedArguments(tool: Tool, input: Json): Flaw[] {
  if (!isObject(input)) return [];
  const known = Object.keys(propertiesOf(tool));
  const missing = known.filter((name) => !Object.hasOwn(input, name));
  const unknown = missing.length > 0 ? Object.keys(input).filter((name) => !known.includes(name)) : [];
  return unknown
    .filter((name) => !isCode(tool) || didYouMean(name, missing))
    .map((name) => ({
      path: [name],
      message: `${summarize(name, 80)} is not a known key.${didYouMean(name, missing)}`,
    }));
}

function usage(tool: Tool): string {
  const required = Array.isArray(tool.input.required) ? tool.input.required : [];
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
