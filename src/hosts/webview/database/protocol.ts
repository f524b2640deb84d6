import type { DataAge } from '../../../views/data/data-age';
import type { TableChoice, TablesView } from '../../../views/data/table-browser';
import type { WholeValue } from '../../../views/data/table-rows';

export type { TableChoice, TablePage, TablesView } from '../../../views/data/table-browser';
export type { TableCell, TableRow, WholeValue } from '../../../views/data/table-rows';

/** A cell of one answer's page. */
export interface CellPlace {
  answer: number;
  row: number;
  column: number;
}

export interface TablesAnswer {
  type: 'tables';
  /** Rises with each answer. */
  answer: number;
  /** The serial of the last request that this answer reflects, or 0 while the rows are still being read. */
  serial: number;
  view: TablesView;
  canWalk: boolean;
  /** Some step of the branch changed rows. */
  canJump: boolean;
  unapplied?: string;
  age?: DataAge;
}

export interface OpenValue {
  type: 'value';
  place: CellPlace;
  name: string;
  before?: WholeValue;
  now: WholeValue;
}

export type DatabaseUpdate =
  | TablesAnswer
  | OpenValue
  /** Another step has been selected, and its answer is on the way. */
  | { type: 'moved' }
  | { type: 'message'; text: string };

/** The requests that are answered with tables. The page begins with `restore`. */
export type TablesRequest =
  { type: 'restore'; choice?: TableChoice } | { type: 'choose'; choice: TableChoice } | { type: 'jump'; by: 1 | -1 };

export type DatabaseRequest =
  | (TablesRequest & { serial: number })
  | { type: 'value' | 'openValue' | 'copyValue'; place: CellPlace }
  | { type: 'apply' }
  | { type: 'newCopy' }
  | { type: 'walk'; by: 1 | -1 };
