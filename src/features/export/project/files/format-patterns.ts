import { fullFormats } from 'ajv-formats/dist/formats';
import type { Tool } from '../../../../core/agent';

const leapYear = String.raw`(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)`;
const day = String.raw`(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)`;
const date = String.raw`(?:\d{4}-${day}|${leapYear}-02-29)`;
const hour = String.raw`(?:[01]\d|2[0-3])`;
const time = (zone: '' | '?'): string =>
  String.raw`(?:${hour}:[0-5]\d:[0-5]\d(?:\.\d+)?(?:z|[+-]${hour}(?::?[0-5]\d)?)${zone}|23:59:60(?:\.\d+)?z${zone})`;

/** The formats of text that ajv-formats checks with code. */
const coded: Record<string, string> = {
  date: `^${date}$`,
  time: `^${time('')}$`,
  'date-time': String.raw`^${date}[t\s]${time('')}$`,
  'iso-time': `^${time('?')}$`,
  'iso-date-time': String.raw`^${date}[t\s]${time('?')}$`,
  uri: `^(?=[a-z][a-z0-9+.-]*:[^?#])(?!.*")${(fullFormats['uri-reference'] as RegExp).source}`,
  byte: '^(?=(?:.{4})*$)[a-z0-9+/]*={0,2}$',
};

/** A pattern in Python's syntax for each format of text that the tools' schemas name. schemas.py checks the others. */
export function formatPatterns(tools: Tool[]): Record<string, string> {
  const schemas = JSON.stringify(tools.map(({ input, output }) => [input, output]));
  return Object.fromEntries(
    Object.entries(fullFormats).flatMap(([name, format]) => {
      const pattern = coded[name] ? new RegExp(coded[name], 'i') : format;
      return pattern instanceof RegExp && schemas.includes(`"format":"${name}"`) ? [[name, inPython(pattern)]] : [];
    }),
  );
}

function inPython({ source, ignoreCase }: RegExp): string {
  const converted = source.replace(/\\u\{(\w+)\}/g, (_, code: string) => `\\U${code.padStart(8, '0')}`);
  return (ignoreCase ? '(?i)' : '') + converted.replace(/\\S|\[\^\\s\]/g, '(?u:\\S)');
}
