import type { RowsView } from '../../conversation/compare/rows-view';
import type { ComparisonView } from '../../conversation/compare/view';

export type { RowsView, TableView } from '../../conversation/compare/rows-view';
export type { ComparisonView, PairView, SideView, StepView } from '../../conversation/compare/view';

export interface CompareView extends ComparisonView {
  /** Absent while they are being compared. */
  rows?: RowsView;
}

export type CompareRequest =
  { type: 'open'; branch: string; key?: string } | { type: 'swap' } | { type: 'replace'; letter: 'A' | 'B' };
