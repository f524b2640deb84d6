import type { SqlValue } from '../../../resources/tool-module';
import type { Cell } from '../../core/log/rows';
import { cellText } from '../../data/cells';
import type { CallReply } from './runner-api';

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

export function fromCell(cell: Cell): SqlValue {
  if (typeof cell === 'boolean') return Number(cell);
  if (cell === null || typeof cell !== 'object') return cell;
  if ('json' in cell) return cell.json;
  if ('integer' in cell) return BigInt(cell.integer);
  if ('real' in cell) return Number(cell.real);
  return new Uint8Array(Buffer.from('blob' in cell ? cell.blob : cell.text, 'base64'));
}

export function resultOf(value: unknown): Pick<CallReply, 'text' | 'mayBeJson'> {
  if (typeof value === 'string') return { text: value };
  return { text: JSON.stringify(value, replaceExactValues) ?? 'null', mayBeJson: true };
}

/** Keeps bigints and bytes exact, so that a tool can return any row. It reads `this[key]` because a Buffer has been through `toJSON` by now. */
function replaceExactValues(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (original instanceof Uint8Array) return cellText(toCell(original, key));
  if (typeof value !== 'bigint') return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}
