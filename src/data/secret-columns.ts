import { isKeyName, isSecretName } from '../base/secret-values';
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
  return Object.fromEntries(entries);
}
