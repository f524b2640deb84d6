import type { Choice, TablesView } from '../../../views/data/table-browser';
import type { WholeValue } from '../../../views/data/table-rows';

export type { Choice, TablePage, TablesView } from '../../../views/data/table-browser';
export type { TableCell, TableRow, WholeValue } from '../../../views/data/table-rows';

/** A cell of one answer's page. */
export interface CellPlace {
  answer: number;
  row: number;
  column: number;
}

export interface Answer {
  type: 'tables';
  /** Another for each answer. */
  answer: number;
  /** That of the last request which it takes into account, or 0 while the rows are still being read. */
  serial: number;
  view: TablesView;
  canWalk: boolean;
  /** Some step of the branch changed rows. */
  canJump: boolean;
  unapplied?: string;
}

export interface OpenValue {
  type: 'value';
  place: CellPlace;
  name: string;
  before?: WholeValue;
  now: WholeValue;
}

export type DatabaseUpdate =
  | Answer
  | OpenValue
  /** Another step has been selected, and its answer is on the way. */
  | { type: 'moved' }
  | { type: 'message'; text: string };

/** The requests that are answered with tables. The page begins with `restore`. */
export type Question =
  { type: 'restore'; choice?: Choice } | { type: 'choose'; choice: Choice } | { type: 'jump'; by: 1 | -1 };

export type DatabaseRequest =
  | (Question & { serial: number })
  | { type: 'value' | 'openValue' | 'copyValue'; place: CellPlace }
  | { type: 'apply' }
  | { type: 'walk'; by: 1 | -1 };
