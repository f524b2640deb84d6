import type { Context } from '../core/agent';
import type { Outcome } from '../core/calls';
import type { JsonObject } from '../core/json';
import type { Path, Problem } from '../core/problems';

/** Where a turn can go wrong, earliest first. */
export const stages = ['need', 'selection', 'arguments', 'authorization', 'execution', 'interpretation'] as const;
export type Stage = (typeof stages)[number];

export type Value = string | number | boolean | null;
/** `afterRun` lets code that acts elsewhere run, and denies its rows. */
export type Decision = boolean | { deny: string; afterRun?: boolean };

export interface ExpectedCall {
  tool: string;
  input?: JsonObject;
  outcome?: Outcome;
}

export interface ExpectedRows {
  sql: string;
  rows: Value[][];
}

export interface Expectations {
  calls?: ExpectedCall[];
  never?: string[];
  answer?: { contains?: string[]; excludes?: string[] };
  database?: ExpectedRows[];
}

/** A case as it is written, once it has passed resources/cases.schema.json. */
export interface CaseEntry {
  name: string;
  ask: string | string[];
  data?: string;
  before?: string | string[];
  context?: Context;
  approve?: boolean | Decision[];
  expect?: Expectations;
}

/** A case of a file. Its paths are absolute. */
export interface Case extends CaseEntry {
  ask: string[];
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
}
