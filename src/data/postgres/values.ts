import type { Cell } from '../../core/log/rows';

/* Values travel as the server's text, since `pg`'s own parsers lose digits and microseconds. */

export type Text = string | null;

const type = {
  bool: 16,
  bytea: 17,
  int8: 20,
  int2: 21,
  int4: 23,
  json: 114,
  float4: 700,
  float8: 701,
  numeric: 1700,
  jsonb: 3802,
};

/** `oid` is the type's, or for a domain that of the type beneath it. `textOf` gives the same value back. */
export function cellOf(text: Text, oid: number): Cell {
  if (text === null) return null;
  switch (oid) {
    case type.bool:
      return text === 't';
    case type.bytea:
      return { blob: Buffer.from(text.slice(2), 'hex').toString('base64') };
    case type.int2:
    case type.int4:
    case type.int8:
      return integerCell(text);
    case type.numeric:
      return /^-?\d+$/.test(text) ? integerCell(text) : { real: text };
    case type.float4:
    case type.float8:
      return Number.isFinite(Number(text)) && !Number.isInteger(Number(text)) ? Number(text) : { real: text };
    case type.json:
    case type.jsonb:
      return { json: text };
    default:
      return text;
  }
}

export function textOf(cell: Cell): Text {
  if (cell === null) return null;
  if (typeof cell !== 'object') return String(cell);
  if ('integer' in cell) return cell.integer;
  if ('real' in cell) return cell.real;
  if ('json' in cell) return cell.json;
  return `\\x${Buffer.from('blob' in cell ? cell.blob : cell.text, 'base64').toString('hex')}`;
}

function integerCell(digits: string): Cell {
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : { integer: digits };
}

/** The fields of a row that was cast to text, such as `(1,"a b",)`. */
export function fieldsOfRow(row: string): Text[] {
  const fields: Text[] = [];
  for (let start = 1; start < row.length; ) {
    let end = start;
    // A quote inside a field is doubled, so a comma is outside when an even number of them has gone before.
    while (row[end] === '"') end = row.indexOf('"', end + 1) + 1;
    const isQuoted = end > start;
    if (!isQuoted) end = (row.indexOf(',', start) + 1 || row.length) - 1;
    fields.push(isQuoted ? row.slice(start + 1, end - 1).replace(/(["\\])\1/g, '$1') : row.slice(start, end) || null);
    start = end + 1;
  }
  return fields;
}

/** The text that casts to a row with these values. */
export function rowText(cells: Cell[]): string {
  const fields = cells.map((cell) => {
    if (cell === null || typeof cell === 'number') return cell;
    return `"${textOf(cell)?.replace(/["\\]/g, '$&$&')}"`;
  });
  return `(${fields.join()})`;
}

/** For a statement that takes no parameters. It holds whatever `standard_conforming_strings` is. */
export function quoteLiteral(text: string): string {
  return `E'${text.replace(/['\\]/g, '$&$&')}'`;
}
