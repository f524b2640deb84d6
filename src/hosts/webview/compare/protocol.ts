import type { RowsView } from '../../../views/compare/rows-view';
import type { ComparisonView } from '../../../views/compare/view';

export type { RowsView, TableView } from '../../../views/compare/rows-view';
export type { ComparisonView, PairView, SideView, StepView } from '../../../views/compare/view';

export interface CompareView extends ComparisonView {
  /** Absent while they are being compared. */
  rows?: RowsView;
}

export type CompareRequest =
  { type: 'open'; branch: string; key?: string } | { type: 'swap' } | { type: 'replace'; letter: 'A' | 'B' };
