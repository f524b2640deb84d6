import { inEnglish, t } from '../../../base/l10n';
import type { TableInfo } from '../../../core/ports/table-info';

interface Access {
  kind: string;
  qualified: string;
  isGranted: boolean;
}

export function whyUnusable({ kind, qualified, isGranted }: Access): TableInfo['unusable'] {
  const because = (cannot: 'read' | 'write', reason: () => string): TableInfo['unusable'] => ({
    cannot,
    reason: reason(),
    english: inEnglish(reason),
  });
  if (!isGranted)
    return because(
      'read',
      () => t`the role has no grant. Its owner can give it SELECT on ${qualified}, and USAGE on the schema.`,
    );
  if (kind === 'foreign')
    return because('read', () => t`it is a foreign table, whose rows are on another server and in no copy.`);
  if (kind === 'materialized')
    return because('write', () => t`it is a materialized view, which Spotter does not refresh.`);
  return undefined;
}
