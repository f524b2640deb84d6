import type { Cell } from '../../core/log/rows';
import type { Statement } from './builds/build';

export type Bindable = null | string | number | bigint | Uint8Array;

/** What sql.js has, and its type declarations leave out. */
interface ExactStatement {
  get(parameters: null, options: { useBigInt: true }): Bindable[];
  getBlob(column: number): Uint8Array;
}

const strictUtf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** The statement's current row. */
export function readRow(statement: Statement): Cell[] {
  const exact = statement as unknown as ExactStatement;
  // The decoder in sql.js drops a leading byte-order mark and garbles invalid UTF-8.
  return exact
    .get(null, { useBigInt: true })
    .map((value, column) => (typeof value === 'string' ? textCell(exact.getBlob(column)) : cellOf(value)));
}

/** For a value that was read with its INTEGERs as bigints. */
export function cellOf(value: Bindable): Cell {
  if (value === null || typeof value === 'string') return value;
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : { integer: `${value}` };
  return typeof value === 'number' ? realCell(value) : { blob: base64(value) };
}

/** The value to bind for a cell. It is exact only at a parameter that `placeholder` wrote. */
export function bindable(cell: Cell): Bindable {
  if (cell === null) return null;
  // Encoding replaces a lone surrogate, whose length sql.js miscounts.
  if (typeof cell === 'string') return /\p{Surrogate}/u.test(cell) ? Buffer.from(cell).toString() : cell;
  if (typeof cell === 'number') return Number.isInteger(cell) && Math.abs(cell) < 2 ** 63 ? BigInt(cell) : cell;
  if (typeof cell === 'boolean') return BigInt(cell);
  if ('json' in cell) return cell.json;
  if ('integer' in cell) return BigInt(cell.integer);
  if ('real' in cell) return Object.is(Number(cell.real), -0) ? '-0.0' : Number(cell.real);
  return Buffer.from('blob' in cell ? cell.blob : cell.text, 'base64');
}

/** The SQL that stands for a cell. sql.js cannot bind a small whole REAL or invalid text, so those are cast. */
export function placeholder(cell: Cell, parameter = '?'): string {
  if (cell === null || typeof cell !== 'object') return parameter;
  // Some versions of node:sqlite bind an empty BLOB as NULL.
  if ('blob' in cell && cell.blob === '') return `ifnull(${parameter}, x'')`;
  // The plus takes away the cast's affinity, which a parameter does not have.
  if ('real' in cell) return `(+CAST(${parameter} AS REAL))`;
  return 'text' in cell ? `(+CAST(${parameter} AS TEXT))` : parameter;
}

export function placeholders(cells: Cell[]): string[] {
  return cells.map((cell) => placeholder(cell));
}

/** Equal for rows with the same values of the same types. */
export function identityOf(cells: Cell[] | undefined): string {
  return JSON.stringify(cells ?? null);
}

function realCell(value: number): Cell {
  if (Number.isFinite(value) && !Number.isInteger(value)) return value;
  return { real: Object.is(value, -0) ? '-0' : String(value) };
}

export function textCell(bytes: Uint8Array): Cell {
  try {
    return strictUtf8.decode(bytes);
  } catch {
    return { text: base64(bytes) };
  }
}

function base64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64');
}
