import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import type { TableInfo } from '../../core/ports/table-info';

/** One line for each table that the engine cannot use, with the reason. */
export function unusableNotes(tables: TableInfo[]): string[] {
  return tables.flatMap(({ name, unusable }) => {
    if (!unusable) return [];
    const { cannot, reason } = unusable;
    return [
      summarize(
        cannot === 'read' ? t`Tools cannot read ${name}: ${reason}` : t`Tools cannot write to ${name}: ${reason}`,
        400,
      ),
    ];
  });
}
