import { randomUUID } from 'node:crypto';
import { isObject, type JsonObject, parseJson, replaceBigIntegers } from '../../../base/json';
import type { RawBlock, RawReply } from '../../../core/ports/model';
import type { Api } from './request-parts';

/** JSON may begin with any amount of white space. */
export const jsonFiller = ' ';

const ownMark = 'spotter';
const ownId = new RegExp(`^[a-z]+_${ownMark}[0-9a-f]{24}$`);
/** Stands before the digits of an integer that a JavaScript number would round, until `jsonBytes`. */
const digitsMark = randomUUID();
const markedDigits = new RegExp(`"${digitsMark}(-?\\d+)"`, 'g');

export function newId(prefix: string): string {
  return `${prefix}${ownMark}${randomUUID().replaceAll('-', '').slice(0, 24)}`;
}

/** Whether `newId` made it, in this run or in an earlier one whose history the program kept. */
export function isInvented(id: string): boolean {
  return ownId.test(id);
}

export function nowInSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

/** The blocks that this API can carry, each call with an id and with arguments. */
export function blocksFor(api: Api, { blocks }: RawReply): RawBlock[] {
  return blocks.flatMap((block): RawBlock[] => {
    if ('opaque' in block) return block.opaque.api === api ? [block] : [];
    if ('text' in block) return block.text ? [block] : [];
    if (!('toolCall' in block)) return [block];
    const { id, name, json } = block.toolCall;
    return [{ toolCall: { id: id || newId('call_'), name, json: json.trim() ? json : '{}' } }];
  });
}

/** Arguments for a body that holds them as an object, and that `jsonBytes` will write. */
export function argumentsObject(json: string): JsonObject {
  const input = parseJson(replaceBigIntegers(json, (digits) => `"${digitsMark}${digits}"`));
  return isObject(input) ? input : {};
}

export function jsonBytes(body: JsonObject): Uint8Array {
  return Buffer.from(JSON.stringify(body).replace(markedDigits, '$1'));
}
