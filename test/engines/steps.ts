import fc from 'fast-check';
import type { DataState } from '../../src/core/log/data-state';
import type { SqlJob, SqlOutcome } from '../../src/core/ports/engine';

export function jobOf(sql: string | string[], options: Partial<SqlJob> = {}): SqlJob {
  const defaults = { parameters: {}, maxRows: 1000, maxBytes: 1e6, foreignKeys: true, readOnly: false };
  return { statements: [sql].flat(), ...defaults, ...options };
}

export function within(seconds: number) {
  return { seconds, signal: new AbortController().signal };
}

let stepCount = 0;

/** The state with an outcome's changes adopted. They pass through JSON, as they do in a log. */
export function adopt(state: DataState, outcome: SqlOutcome): DataState {
  if (outcome.kind !== 'done' || !outcome.changes) return state;
  const write = { step: `step ${++stepCount}`, changes: JSON.parse(JSON.stringify(outcome.changes)) };
  return { ...state, writes: [...state.writes, write] };
}

/** SQL with random parts. */
export function sql(text: TemplateStringsArray, ...holes: fc.Arbitrary<string | number>[]): fc.Arbitrary<string> {
  return fc.tuple(...holes).map((values) => String.raw(text, ...values));
}
