import type { Refusal } from '../../../core/ports/engine';
import type { ChangesView } from '../../../data/display/row-changes';
import type { RowVersions } from '../../../data/display/row-versions';
import type { RedoneView } from '../../../views/data/redone';

export type { RedoneView, RowVersions };

export interface ApplyView {
  file: string;
  isOnServer?: boolean;
  /** What the page shows. It is sent back with each request, so that only those steps are applied. */
  shown?: { branch: string; steps: string[] };
  /** The branch's name. */
  branch?: string;
  isOtherBranchApplied?: boolean;
  /** Only a program can run its own tools. */
  canRedo?: boolean;
  redone: RedoneView[];
  changes?: ChangesView;
  canApply: boolean;
  caution?: string;
  done?: string;
  refusal?: { summary: string; conflicts: RowVersions[]; remedy?: Refusal['remedy'] };
}

export type ApplyRequest = Pick<ApplyView, 'shown'> & {
  type: 'apply' | 'keepBoth' | 'rowsOnly' | 'redo' | 'saveAs' | 'showAll';
};
