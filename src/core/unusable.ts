import type { TableInfo } from './database';
import { summarize } from './text';

/** One line for each table that sql.js cannot use, with the reason. */
export function unusableNotes(tables: TableInfo[]): string[] {
  return tables.flatMap(({ name, unusable }) =>
    unusable
      ? [summarize(`Tools cannot ${unusable.cannot === 'read' ? 'read' : 'write to'} ${name}: ${unusable.reason}`, 400)]
      : [],
  );
}
