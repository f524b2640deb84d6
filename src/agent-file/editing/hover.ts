import { isObject, own } from '../../base/json';
import { t } from '../../base/l10n';
import type { TableInfo } from '../../core/ports/table-info';
import type { YamlSource } from '../yaml/yaml-source';
import { setNamesIn } from './context-names';
import { bareName, cursorAt, keyHelp, objectAt, schemaAt, tablesIn, textKindAt } from './cursor';

/** Plain text about the key, parameter, table or column at an offset. */
export function hover(source: YamlSource, offset: number, tables: TableInfo[]): string | undefined {
  const cursor = cursorAt(source, offset);
  if (!cursor) return undefined;
  if (cursor.onKey) return keyHelp(schemaAt(cursor.path));
  if (textKindAt(cursor.path) !== 'sql') return undefined;

  const { text } = source;
  const [, sign, head = ''] = /(::|[:$]?)([\p{L}\p{N}_]*)$/u.exec(text.slice(Math.max(offset - 200, 0), offset)) ?? [];
  const name = head + (/^[\p{L}\p{N}_]*/u.exec(text.slice(offset))?.[0] ?? '');
  if (sign === '::') return undefined;
  if (sign === '$') {
    const value = own(objectAt(source, ['context']), name);
    const inFile = value !== undefined && t`Context value, which the model cannot set: ${JSON.stringify(value)}`;
    return [inFile, setNamesIn(source).get(name)].filter(Boolean).join('\n') || undefined;
  }
  if (sign === ':') {
    const schema = own(objectAt(source, [...cursor.path.slice(0, 2), 'input', 'properties']), name);
    return isObject(schema)
      ? [t`Argument (${String(schema.type ?? t`any type`)}), set by the model.`, schema.description]
          .filter(Boolean)
          .join(' ')
      : undefined;
  }
  const isNamed = (each: { name: string }): boolean => each.name.toLowerCase() === name.toLowerCase();
  const table = tables.find(isNamed) ?? tables.find((each) => bareName(each) === name.toLowerCase());
  if (table)
    return [
      table.kind === 'view' ? t`View ${table.name}` : t`Table ${table.name}`,
      ...table.columns.map(describeColumn),
    ].join('\n');
  const columns = tablesIn(source, cursor, tables).flatMap((used) =>
    used.table.columns.filter(isNamed).map((column) => `${used.table.name}.${describeColumn(column)}`),
  );
  return columns.join('\n') || undefined;
}

function describeColumn({ name, type, values, primaryKey, notNull }: TableInfo['columns'][number]): string {
  return [name, type, values && `(${values.join(', ')})`, primaryKey && 'PRIMARY KEY', notNull && 'NOT NULL']
    .filter(Boolean)
    .join(' ');
}
