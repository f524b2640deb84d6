import { own } from '../base/json';
import { isKeyName, isSecretName } from '../base/secret-values';
import { hiddenMark } from '../base/secrets';
import type { Cell } from '../core/log/rows';
import type { HiddenColumns } from '../core/ports/engine';
import type { TableInfo } from '../core/ports/table-info';

/** Not `point`, `interval` or an enum such as `endpoint_kind`. */
const integerType = /\b(big|small|medium|tiny|u)?int(eger|\d+)?\b/i;

/** The columns that are named like a password, a token or a key. A key that joins tables is no secret. */
export function secretColumns(tables: TableInfo[]): HiddenColumns {
  const entries = tables.flatMap(({ name: table, kind, columns, foreignKeys }): [string, string[]][] => {
    const secret = columns.filter(({ name, type, primaryKey }) => {
      const joins = primaryKey || integerType.test(type) || foreignKeys.some((key) => key.columns.includes(name));
      const isCredentialsKey = name.toLowerCase() === 'key' && /key|token|auth|secret|credential/i.test(table);
      return isSecretName(name) || isCredentialsKey || (isKeyName(name) && !joins);
    });
    return kind !== 'view' && secret.length > 0 ? [[table, secret.map(({ name }) => name)]] : [];
  });
  const named = Object.fromEntries(entries);
  // A search index can hold a secret under another name, and its vocabulary holds the words.
  const derived = tables
    .filter(
      ({ name, madeFrom }) =>
        !own(named, name) && madeFrom?.some(({ table, column }) => own(named, table)?.includes(column)),
    )
    .map(({ name, columns }) => [name, columns.map((column) => column.name)]);
  return { ...named, ...Object.fromEntries(derived) };
}

/** Hides these columns in the rows that a value holds as JSON, at any depth. */
export function hideInJson(cell: Cell, columns: string[]): Cell {
  if (cell === null || columns.length === 0) return cell;
  if (typeof cell === 'string') return /^[[{]/.test(cell) ? hideKeys(cell, columns) : cell;
  return typeof cell === 'object' && 'json' in cell ? { json: hideKeys(cell.json, columns) } : cell;
}

/** By tokens, since parsing the JSON would round its numbers. */
function hideKeys(json: string, names: string[]): string {
  const keys = names.map((name) => JSON.stringify(name));
  if (!keys.some((key) => json.includes(key))) return json;
  const tokens = json.match(/"[^"\\]*(?:\\.[^"\\]*)*"|\s*:\s*|[[\]{},]|[^"[\]{},:]+|"/g) ?? [];
  let shown = '';
  for (let at = 0; at < tokens.length; at++) {
    shown += tokens[at];
    if (tokens[at]?.trim() !== ':' || !keys.includes(tokens[at - 1] ?? '')) continue;
    let depth = 0;
    do {
      const token = tokens[++at] ?? '';
      depth += Number(/^[[{]/.test(token)) - Number(/^[\]}]/.test(token));
    } while (depth > 0 && at < tokens.length);
    shown += JSON.stringify(hiddenMark);
  }
  return shown;
}
