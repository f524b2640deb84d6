import { UserError } from './errors';
import type { Json, JsonObject } from './json';

export type Path = (string | number)[];

/** Something wrong inside a JSON value. */
export interface Flaw {
  path: Path;
  message: string;
  /** For a model, where the message is in another language. */
  english?: string;
  /** The key at the end of the path is wrong, rather than its value. */
  onKey?: boolean;
  /** The text within the value to point at. */
  near?: string;
  warning?: boolean;
  code?: Problem['code'];
}

/** A flaw with its place in a file. Lines and columns count from 1. */
export interface Problem {
  file: string;
  line: number;
  column: number;
  length: number;
  severity: 'error' | 'warning';
  message: string;
  /** `login`: the database lacks its password or its URL. `leftOut`: it costs one tool, and the agent still runs. */
  code?: 'login' | 'leftOut';
}

export class BadFile extends UserError {
  constructor(readonly problems: Problem[]) {
    super(problems.map(formatProblem).join('\n'));
  }
}

/** A problem with a file as a whole. */
export function fileProblem(file: string, message: string): Problem {
  return { file, line: 1, column: 1, length: 1, severity: 'error', message };
}

/** A UserError as problems of this file. Any other error is thrown on. */
export function problemsOf(file: string, error: unknown): Problem[] {
  if (!(error instanceof UserError)) throw error;
  return error instanceof BadFile ? error.problems : [fileProblem(file, error.message)];
}

export function formatProblem({ file, line, column, severity, message }: Problem): string {
  return `${file}:${line}:${column}: ${severity === 'warning' ? 'warning: ' : ''}${message}`;
}

/** Those that keep the file from being used. */
export function errorsAmong(problems: Problem[]): Problem[] {
  return problems.filter(({ severity, code }) => severity === 'error' && code !== 'leftOut');
}

export interface SchemaLimits {
  seconds?: number;
  signal?: AbortSignal;
}

export interface SchemaToReview {
  schema: JsonObject;
  /** It describes a tool's arguments, which are an object. */
  isInput?: boolean;
}

export interface SchemaFlaw extends Flaw {
  /**
   * `ignored`: a part has no effect. `conflict`: a part can never be met, but the whole can. `unmeetable`: the whole
   * cannot. `unusable`: no value can be checked against it.
   */
  kind: 'ignored' | 'conflict' | 'unmeetable' | 'unusable';
}

export interface Schemas {
  /** What is wrong with a value. `noun` names the whole of it in messages. Nothing is coerced. */
  validate(schema: JsonObject, value: Json, noun: string, limits?: SchemaLimits): Promise<Flaw[]>;
  /** What is wrong with each schema itself. */
  review(schemas: SchemaToReview[]): Promise<SchemaFlaw[][]>;
}
