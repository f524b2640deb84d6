import { sameJson } from '../../base/json';
import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import type { RowChange } from '../../core/log/rows';
import type { Conflict } from '../../core/ports/engine';
import type { Store } from '../../core/ports/store';
import { changesAt } from '../branch-data';
import { listConversations } from '../lookup';

/** Corrects the reason of each conflict that one of this agent's applies caused, and not another program. */
export async function attributeToOwnApplies(conflicts: Conflict[], store: Store): Promise<Conflict[]> {
  const applied = (await listConversations(store)).flatMap(({ log }) =>
    (log?.tree.applies ?? []).flatMap(({ steps }) =>
      steps.flatMap((step) => {
        const event = log?.tree.event(step);
        const tables = (event && changesAt(event)?.tables) ?? [];
        return tables.map((changes) => ({ ...changes, title: summarize(log?.tree.title ?? '', 60) }));
      }),
    ),
  );
  return conflicts.map((conflict) => {
    const { table, found, now } = conflict;
    const isCause = ({ before, after }: RowChange): boolean =>
      now ? sameJson(after, now) : !after && sameJson(before, found);
    const cause = sameJson(found, now)
      ? undefined
      : applied.find((each) => each.table === table && each.rows.some(isCause));
    if (!cause) return conflict;
    const reason = now
      ? t`was written by your earlier apply of “${cause.title}”`
      : t`was deleted by your earlier apply of “${cause.title}”`;
    return { ...conflict, reason };
  });
}
