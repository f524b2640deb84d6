import { UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import type { Cell } from '../../../../core/log/rows';
import { type Text, textOf } from '../../values';

export const oids = {
  inferred: 0,
  bool: 16,
  bytea: 17,
  int8: 20,
  int2: 21,
  int4: 23,
  text: 25,
  json: 114,
  float4: 700,
  float8: 701,
  textList: 1009,
  int8List: 1016,
  date: 1082,
  numericList: 1231,
  numeric: 1700,
  jsonb: 3802,
};
const { bool, bytea, int2, int4, int8, numeric, text, jsonb, textList, date } = oids;

export const integerTypes = [int2, int4, int8];
export const numberTypes = [...integerTypes, numeric, oids.float4, oids.float8];

/** For each kind of value, the types to try where the statement leaves the choice open, the best first. */
export const typesOfKind = {
  null: [text, int4, numeric, jsonb, textList, date, bool],
  text: [text, jsonb, int4, numeric, date],
  bool: [bool],
  bytes: [bytea],
  int2: [int8, int4, text],
  int4: [int8, int4, text],
  int8: [int8, numeric, text],
  decimal: [numeric, text],
  object: [jsonb, text],
  integers: [jsonb, oids.int8List],
  decimals: [jsonb, oids.numericList],
  list: [jsonb, textList],
};
export type Kind = keyof typeof typesOfKind;

export const isNumber = (kind: Kind): boolean => /^(int\d|decimal)$/.test(kind);
export const isList = (kind: Kind): boolean => kind === 'list' || kind === 'integers' || kind === 'decimals';

export function kindOf(cell: Cell): Kind {
  if (cell === null) return 'null';
  if (typeof cell === 'string') return 'text';
  if (typeof cell === 'boolean') return 'bool';
  if (typeof cell === 'number') return Number.isSafeInteger(cell) ? integerKind(BigInt(cell)) : 'decimal';
  if ('integer' in cell) return integerKind(BigInt(cell.integer));
  if ('real' in cell) return 'decimal';
  if (!('json' in cell)) return 'bytes';
  if (/^\[[-\d,\s]+\]$/.test(cell.json)) return 'integers';
  if (/^\[[-+\d.e,\s]+\]$/i.test(cell.json)) return 'decimals';
  return cell.json.startsWith('[') ? 'list' : 'object';
}

function integerKind(value: bigint): Kind {
  const fits = (bits: number): boolean => BigInt.asIntN(bits, value) === value;
  if (fits(32)) return fits(16) ? 'int2' : 'int4';
  return fits(64) ? 'int8' : 'decimal';
}

/** A value as the type that the server wants takes it. */
export function valueText(name: string, cell: Cell, wanted: { type: number; isArray: boolean }): Text {
  if (typeof cell === 'boolean' && numberTypes.includes(wanted.type)) return String(Number(cell));
  // A model hands bytes back as it was shown them.
  const hex = wanted.type === bytea && typeof cell === 'string' && /^x'([\da-f]*)'$/i.exec(cell);
  if (hex) return `\\x${hex[1]}`;
  const given = textOf(cell);
  const value = given && wanted.isArray && isList(kindOf(cell)) ? arrayText(given) : given;
  if (value?.includes('\0')) {
    throw new UserError(
      () => t`The value of ${name} holds a NUL character, which PostgreSQL's text cannot hold. Remove it.`,
    );
  }
  return value;
}

/** By tokens, since parsing the JSON would round its numbers. An object in the list stays JSON. */
function arrayText(json: string): string {
  const quoted = (item: string): string => `"${item.replace(/["\\]/g, '\\$&')}"`;
  let [array, depth, start] = ['', 0, 0];
  for (const { 0: token, index } of json.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{},]|[^"[\]{},\s]+/g)) {
    if (token === '{') start = depth++ === 0 ? index : start;
    else if (token === '}') array += --depth === 0 ? quoted(json.slice(start, index + 1)) : '';
    else if (depth > 0) continue;
    else if (token === '[' || token === ']') array += token === '[' ? '{' : '}';
    else array += token.startsWith('"') ? quoted(JSON.parse(token)) : token;
  }
  return array;
}
