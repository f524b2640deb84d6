import type { Tool } from '../core/agent';
import type { Call } from '../core/calls';
import { isObject, type Json } from '../core/json';
import type { Flaw, SchemaLimits, Schemas } from '../core/problems';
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
  const flaws = [
    ...roundedNumbers(tool, call.input),
    ...(await schemas.validate(tool.input, call.input, 'The input', limits)),
  ];
  return flaws.length > 0
    ? `The arguments for ${tool.name} are not valid:\n${listFlaws(flaws)}\n${usage(tool)}`
    : undefined;
}

export function listFlaws(flaws: Flaw[]): string {
  const lines = flaws.slice(0, maxListed).map((flaw) => `- ${flaw.english ?? flaw.message}`);
  if (flaws.length > maxListed) lines.push(`- and ${flaws.length - maxListed} more.`);
  return lines.join('\n');
}

function propertiesOf(tool: Tool): [string, Json][] {
  return Object.entries(isObject(tool.input.properties) ? tool.input.properties : {});
}

/** JSON has already rounded an integer past 2^53, and the rounded one could name another row. */
function roundedNumbers(tool: Tool, input: Json): Flaw[] {
  return propertiesOf(tool).flatMap(([name, property]) => {
    const value = isObject(input) ? input[name] : undefined;
    const wantsInteger = isObject(property) && [property.type].flat().includes('integer');
    if (typeof value !== 'number' || Math.abs(value) <= (wantsInteger ? Number.MAX_SAFE_INTEGER : Number.MAX_VALUE))
      return [];
    return [{ path: [name], message: `${name} is too large to be passed exactly as a JSON number.` }];
  });
}

function usage(tool: Tool): string {
  const required = Array.isArray(tool.input.required) ? tool.input.required : [];
  const fields = propertiesOf(tool).map(([name, property]) => {
    const type = isObject(property) && property.type ? `${[property.type].flat().join(' or ')}, ` : '';
    return `${name} (${type}${required.includes(name) ? 'required' : 'optional'})`;
  });
  const leaveOut = propertiesOf(tool).some(([name]) => !required.includes(name))
    ? ' Leave out an optional one that has no value.'
    : '';
  return fields.length > 0
    ? `Call it again with a JSON object of: ${fields.join(', ')}.${leaveOut}`
    : 'Call it again with {}.';
}
