import type { SqlValue } from '../../../resources/tool-module';
import { isObject, parseExactJson } from '../../base/json';
import type { EngineName } from '../../core/log/data-state';
import type { Cell } from '../../core/log/rows';
import { cellText } from '../../data/cells';
import type { CallReply } from './runner-api';

/** How a module's values become an engine's, and back. */
export interface Values {
  toCell(value: unknown, label: string): Cell;
  fromCell(cell: Cell): SqlValue;
}

export const valuesOn: Record<EngineName, Values> = {
  sqlite: { toCell, fromCell },
  postgres: { toCell: toPostgresCell, fromCell: fromPostgresCell },
};

export function toCell(value: unknown, label: string): Cell {
  if (value === null || value === undefined) return null;
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean') return Number(value);
  if (value instanceof Uint8Array) return { blob: Buffer.from(value).toString('base64') };
  if (typeof value === 'bigint') {
    if (BigInt.asIntN(64, value) === value) return { integer: String(value) };
    throw new RangeError(`Parameter ${label} does not fit in SQLite's 64-bit integers. Pass it as a string.`);
  }
  if (typeof value === 'number' && !Number.isNaN(value)) {
    const isPlain = Number.isSafeInteger(value) || (Number.isFinite(value) && !Number.isInteger(value));
    return isPlain ? value : { real: String(value) };
  }
  const kind = typeof value === 'number' ? 'NaN' : `of type ${Object(value).constructor?.name ?? 'Object'}`;
  throw new TypeError(`Parameter ${label} is ${kind}. Pass a string, number, bigint, boolean, Uint8Array or null.`);
}

function fromCell(cell: Cell): SqlValue {
  if (typeof cell === 'boolean') return Number(cell);
  if (cell === null || typeof cell !== 'object') return cell;
  if ('json' in cell) return cell.json;
  if ('integer' in cell) return BigInt(cell.integer);
  if ('real' in cell) return Number(cell.real);
  return new Uint8Array(Buffer.from('blob' in cell ? cell.blob : cell.text, 'base64'));
}

function toPostgresCell(value: unknown, label: string): Cell {
  if (typeof value === 'boolean') return value;
  if (typeof value === 'bigint') return { integer: String(value) };
  if (value instanceof Date) return value.toISOString();
  const isPlainObject = isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
  if (Array.isArray(value) || isPlainObject) return { json: JSON.stringify(value, replaceExactValues) };
  return toCell(value, label);
}

function fromPostgresCell(cell: Cell): SqlValue {
  if (cell === null || typeof cell !== 'object') return cell;
  if ('json' in cell) return parseExactJson(cell.json) ?? null;
  // Only `numeric` writes a fraction here, and a number could round it.
  return 'real' in cell && /^-?\d+\.\d+$/.test(cell.real) ? cell.real : fromCell(cell);
}

export function resultOf(value: unknown): Pick<CallReply, 'text' | 'mayBeJson' | 'json'> {
  if (typeof value === 'string') return { text: value };
  const bigints = new Set<string>();
  const replace = function (this: Record<string, unknown>, key: string, each: unknown): unknown {
    if (typeof each === 'bigint') bigints.add(`"${each}"`);
    return replaceExactValues.call(this, key, each);
  };
  const text = JSON.stringify(value, replace) ?? 'null';
  const json = text.replace(/(?<=:)"-?\d{16,}"/g, (quoted) => (bigints.has(quoted) ? quoted.slice(1, -1) : quoted));
  return { text, mayBeJson: true, ...(json !== text && { json }) };
}

/** Keeps bigints and bytes exact, so that a tool can return any row. It reads `this[key]` because a Buffer has been through `toJSON` by now. */
function replaceExactValues(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (original instanceof Uint8Array) return cellText(toCell(original, key));
  if (typeof value !== 'bigint') return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}
