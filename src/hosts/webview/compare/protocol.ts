import type { RowsView } from '../../../features/compare/rows-view';
import type { ComparisonView } from '../../../features/compare/view';

export type { RowsView, TableView } from '../../../features/compare/rows-view';
export type { ComparisonView, PairView, SideView, StepView } from '../../../features/compare/view';

export interface CompareView extends ComparisonView {
  /** Absent while they are being compared. */
  rows?: RowsView;
}

export type CompareRequest =
  { type: 'open'; branch: string; key?: string } | { type: 'swap' } | { type: 'replace'; letter: 'A' | 'B' };
