import { equalJson, type Json, parseExactJson } from '../../../base/json';

const decimal = /^-?\d+(\.\d+)?$/;
const timestamp = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::(\d\d)(?:\.(\d+))?)? ?(Z|[+-]\d\d(?::?\d\d)?)?$/;
const arrayPiece = /"(?:[^"\\]|\\.)*"|[{},]|[^{},"]+/gs;

/** Whether a value that a person wrote in YAML is the one that the server writes as this text. */
export function isWrittenAs(written: Json, text: string): boolean {
  if (typeof written === 'string') return normalized(written) === normalized(text);
  if (typeof written === 'number') return decimal.test(text) && Number(text) === written;
  if (written === null || typeof written === 'boolean') return false;
  return equalJson(written, parseExactJson(text)) || (Array.isArray(written) && isElement(written, elementsOf(text)));
}

/** A decimal without its last zeros, and a time in UTC, which is also what a time with no zone is in. */
function normalized(text: string): string {
  if (decimal.test(text)) return text.includes('.') ? text.replace(/\.?0*$/, '') : text;
  const [, day, minute, second = '00', fraction = '', zone = 'Z'] = timestamp.exec(text) ?? [];
  const at = day ? Date.parse(`${day}T${minute}:${second}${zone.length === 3 ? `${zone}:00` : zone}`) : Number.NaN;
  return Number.isNaN(at) ? text : `${new Date(at).toISOString()} ${fraction.replace(/0+$/, '')}`;
}

function isElement(written: Json, found: Json | undefined): boolean {
  if (Array.isArray(found))
    return (
      Array.isArray(written) &&
      written.length === found.length &&
      written.every((each, at) => isElement(each, found[at]))
    );
  if (typeof found !== 'string') return written === found;
  return typeof written === 'boolean' ? found === (written ? 't' : 'f') : isWrittenAs(written, found);
}

/** The texts in an array such as `{1,NULL,"a b"}`, in nested lists. */
function elementsOf(text: string): Json | undefined {
  const pieces = (text.replace(/^[[\]\d:-]+=/, '').match(arrayPiece) ?? []).map((piece) => {
    if (/^([{},]|NULL)$/.test(piece)) return piece.replace('{', '[').replace('}', ']').toLowerCase();
    return JSON.stringify(piece.startsWith('"') ? piece.slice(1, -1).replace(/\\(.)/gs, '$1') : piece);
  });
  return pieces[0] === '[' ? parseExactJson(pieces.join('')) : undefined;
}
