import { succeeded } from '../../core/calls';
import type { EventTree } from '../../core/event-tree';
import { t } from '../../core/l10n';
import { cameOutAlike, redoneCalls } from '../apply/redo';
import { type ChangesView, changesView } from './row-changes';
import { argumentSummary, outcomeState } from './wording';

/** How one call of a redo came out, beside how it was approved. */
export interface RedoneView {
  call: string;
  verdict: string;
  /** Absent when it came out as before. */
  versions?: { label: string; changes: ChangesView }[];
}

export function redoneViews(tree: EventTree, branch: string): RedoneView[] {
  return redoneCalls(tree, branch).map(({ approved, now }) => {
    const call = `${approved.name}(${argumentSummary(approved)})`;
    if (cameOutAlike({ approved, now })) return { call, verdict: t`the same changes` };
    const versions = [{ label: t`As approved`, changes: changesView(approved.changes) }];
    if (!now || !succeeded(now.outcome)) return { call, verdict: now ? outcomeState(now).text : t`not run`, versions };
    return {
      call,
      verdict: t`other changes`,
      versions: [...versions, { label: t`On today's data`, changes: changesView(now.changes) }],
    };
  });
}
