import { fullFormats } from 'ajv-formats/dist/formats';
import type { JsonObject } from '../../../../base/json';
import type { Tool } from '../../../../core/log/setup';
import { toPythonPattern } from './patterns';

const leapYear = String.raw`(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)`;
const day = String.raw`(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)`;
const date = String.raw`(?:\d{4}-${day}|${leapYear}-02-29)`;
const hour = String.raw`(?:[01]\d|2[0-3])`;
const time = String.raw`(?:${hour}:[0-5]\d:[0-5]\d(?:\.\d+)?(?:z|[+-]${hour}(?::?[0-5]\d)?)?|23:59:60(?:\.\d+)?z?)`;
const dateTime = String.raw`^${date}[t\s]${time}$`;

/** For the formats that ajv-formats checks with a function, which Python cannot use. */
const patterns: Record<string, string> = {
  date: `^${date}$`,
  time: `^${time}$`,
  'date-time': dateTime,
  'iso-time': `^${time}$`,
  'iso-date-time': dateTime,
  uri: `^(?=[a-z][a-z0-9+.-]*:[^?#])(?!.*")${(fullFormats['uri-reference'] as RegExp).source}`,
  byte: '^(?=(?:.{4})*$)[a-z0-9+/]*={0,2}$',
};

const integers: Record<string, JsonObject> = {
  int32: { multipleOf: 1, minimum: -(2 ** 31), exclusiveMaximum: 2 ** 31 },
  int64: { multipleOf: 1 },
};

/** For each format that the tools' schemas name, a schema that checks it in Python. */
export function formatSchemas(tools: Tool[]): Record<string, JsonObject> {
  const schemas = JSON.stringify(tools.map(({ input, output }) => [input, output]));
  const used = Object.entries(fullFormats).filter(([name]) => schemas.includes(`"format":"${name}"`));
  return Object.fromEntries(
    used.map(([name, format]) => {
      const pattern = patterns[name] ? new RegExp(patterns[name], 'i') : format;
      return [name, pattern instanceof RegExp ? { pattern: pythonSourceOf(pattern) } : (integers[name] ?? {})];
    }),
  );
}

function pythonSourceOf({ source, ignoreCase }: RegExp): string {
  return (ignoreCase ? '(?i)' : '') + toPythonPattern(source).replace(/\\S|\[\^\\s\]/g, '(?u:\\S)');
}
