import type { Json, JsonObject } from '../../base/json';
import type { Path, Problem } from '../../base/problems';
import type { Outcome } from '../../core/log/calls';
import type { Context } from '../../core/log/setup';

/** Where a turn can go wrong, earliest first. */
export const stages = ['need', 'selection', 'arguments', 'authorization', 'execution', 'interpretation'] as const;
export type Stage = (typeof stages)[number];

/** A list or a map is only ever expected: it stands for PostgreSQL's text of an array or of JSON. */
export type Value = Json;
/** `afterRun` lets a tool that acts outside the database run, and then denies its rows. */
export type Decision = boolean | { deny: string; afterRun?: boolean };

export interface CallPattern {
  tool: string;
  input?: JsonObject;
  /** The order of the lists in `input` counts. */
  inOrder?: boolean;
}

export interface ExpectedCall extends CallPattern {
  outcome?: Outcome;
}

interface ExpectedRows {
  sql: string;
  rows: Value[][];
}

export interface ExpectedTexts {
  contains?: string[];
  excludes?: string[];
}

export const changeKinds = ['inserted', 'updated', 'deleted'] as const;
export type ChangeKind = (typeof changeKinds)[number];

export type Row = Record<string, Value>;
type UpdatedRow = { where?: Row; set: Row };
export type ListedRow = Row | UpdatedRow;

/** Rows that are too many for the cases file. `file` is relative to the cases file. */
export interface RowFile {
  count: number;
  file: string;
}

export type ChangeList = number | ListedRow[] | RowFile;

/** `schema` is the SQL that the object now has, or "dropped". */
export type ExpectedChange = Partial<Record<ChangeKind, ChangeList>> & { schema?: string };

export interface Expectations {
  calls?: (ExpectedCall | { anyOrder: ExpectedCall[] })[];
  anyOrder?: boolean;
  /** What the calls that are not listed may do. */
  others?: 'any' | 'reads';
  never?: (string | CallPattern)[];
  changes?: Record<string, ExpectedChange>;
  database?: ExpectedRows[];
  said?: ExpectedTexts;
  answer?: ExpectedTexts;
}

type TurnEntry = string | { now?: string; ask: string; expect?: Expectations };

/** A case as it is written, once it has passed resources/cases.schema.json. */
export interface CaseEntry {
  name: string;
  now?: string;
  /** Only a program can do without. */
  ask?: string | TurnEntry[];
  data?: string;
  before?: string | string[];
  context?: Context;
  approve?: boolean | Decision[];
  expect?: Expectations;
}

/** An `expect` of a case: that of one turn, counted from 0, or that of them all. */
export interface Check {
  expect: Expectations;
  turn?: number;
  path: Path;
}

/** A case of a file. Its paths are absolute, and `now` is in ISO form. */
export interface Case extends Omit<CaseEntry, 'expect'> {
  ask: string[];
  /** For each turn, the time that it moves the clock to. */
  times: (string | undefined)[];
  checks: Check[];
  file: string;
  agent: string;
  /** All the cases of its file, in order. */
  casesInFile: Pick<CaseEntry, 'name' | 'ask'>[];
  /** A problem at a value of this case. */
  locate(path: Path, message: string): Problem;
}

/** Something that is not as it should be, with the two texts to set side by side. */
export interface Mismatch {
  message: string;
  expected: string;
  actual: string;
  /** The place in the run where it shows. */
  key?: string;
}

export interface Failure extends Mismatch {
  stage: Stage;
  /** The expectation that was not met. */
  path?: Path;
}

export function questionsOf({ ask = [] }: Pick<CaseEntry, 'ask'>): string[] {
  return [ask].flat().map((turn) => (typeof turn === 'string' ? turn : turn.ask));
}

export function turnTimesOf({ ask = [] }: Pick<CaseEntry, 'ask'>): (string | undefined)[] {
  return [ask].flat().map((turn) => (typeof turn === 'string' ? undefined : turn.now));
}

export function checksOf({ ask = [], expect = {} }: CaseEntry): Check[] {
  const ofTurns = [ask]
    .flat()
    .flatMap((each, turn) =>
      typeof each !== 'string' && each.expect ? { expect: each.expect, turn, path: ['ask', turn, 'expect'] } : [],
    );
  return [...ofTurns, { expect, path: ['expect'] }];
}

/** Each `inserted`, `updated` and `deleted` of a case, with its place. */
export function changeListsOf(entry: CaseEntry): { table: string; path: Path; list: ChangeList }[] {
  return checksOf(entry).flatMap(({ expect, path }) =>
    Object.entries(expect.changes ?? {}).flatMap(([table, change]) =>
      changeKinds.flatMap((kind) => {
        const list = change[kind];
        return list === undefined ? [] : { table, path: [...path, 'changes', table, kind], list };
      }),
    ),
  );
}

export function isRowFile(list: ChangeList): list is RowFile {
  return typeof list === 'object' && !Array.isArray(list);
}

export function patternOf(forbidden: string | CallPattern): CallPattern {
  return typeof forbidden === 'string' ? { tool: forbidden } : forbidden;
}

export function isUpdate(row: ListedRow): row is UpdatedRow {
  return typeof row.set === 'object' && row.set !== null;
}

/** As `now` is written: in UTC, and with no milliseconds unless it has some. */
export function caseTime(time: Date | number): string {
  return new Date(time).toISOString().replace('.000Z', 'Z');
}
