import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { isObject, type JsonObject, nestsDeeperThan, parseExactJson, replaceBigIntegers } from '../../base/json';
import { decoded } from './encodings';

/** Deeper JSON would overflow the stack of whatever walks it. */
const deepest = 500;

export interface RequestBody {
  text: string;
  /** Each big integer is a string here, as in the log. */
  json: JsonObject;
}

/** Undefined unless it is a JSON object. */
export async function readBody(bytes: Buffer, encoding: string | undefined): Promise<RequestBody | undefined> {
  const plain = encoding && decoded(Readable.from([bytes]), encoding);
  const source = plain ? await text(plain).catch(() => '') : bytes.toString();
  const json = parseExactJson(source);
  return isObject(json) && !nestsDeeperThan(json, deepest) ? { text: source, json } : undefined;
}

/** A changed body, in which the original's big integers are numbers again. */
export function writeBody(changed: JsonObject, original: RequestBody): Buffer {
  const mark = randomUUID();
  const marked = replaceBigIntegers(original.text, (digits) => `"${mark}${digits}"`);
  if (marked === original.text) return Buffer.from(JSON.stringify(changed));
  const numbers = new Set<string>();
  JSON.parse(marked, (key, value) => {
    if (typeof value === 'string' && value.startsWith(mark)) numbers.add(`${key} ${value.slice(mark.length)}`);
    return value;
  });
  const written = JSON.stringify(changed, (key, value) =>
    typeof value === 'string' && numbers.has(`${key} ${value}`) ? mark + value : value,
  );
  return Buffer.from(written.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1'));
}
