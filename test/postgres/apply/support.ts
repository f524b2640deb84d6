import { expect } from 'vitest';
import { conflictText } from '../../../src/conversation/apply/conflicts';
import type { DataState } from '../../../src/core/log/data-state';
import type { ApplyOutcome, ApplyPlan, ApplyStep } from '../../../src/core/ports/engine';
import { mergeChanges } from '../../../src/data/merge-changes';
import { adopt, database, startWith, succeed } from '../support/engine';

/** A SQL tool's statements, the queries of code, or a write whose SQL was not seen. */
export type Call = string | { sql: string | string[]; authorize?: string; kind?: 'code' | 'unseen' };

let stepCount = 0;

/** Runs the calls on a branch, and gives what a conversation would hand to apply. */
export async function planOf(from: DataState, ...calls: Call[]): Promise<ApplyPlan & { end: DataState }> {
  const steps: ApplyStep[] = [];
  let end = from;
  for (const call of calls) {
    const { sql, authorize, kind } = typeof call === 'string' ? { sql: call } : call;
    const step = `call ${++stepCount}`;
    let state = end;
    for (const job of kind === 'code' ? [sql].flat() : [sql]) state = adopt(state, await succeed(state, job));
    const changes = mergeChanges(state.writes.slice(end.writes.length).map((write) => write.changes));
    if (changes) end = { ...end, writes: [...end.writes, { step, changes }] };
    steps.push({
      step,
      tool: 'act',
      changes,
      isCode: kind !== undefined,
      authorize: authorize && [{ sql: authorize, parameters: {}, message: 'Gone.' }],
      statements: kind === 'unseen' ? undefined : [sql].flat().map((each) => ({ sql: each, parameters: {} })),
    });
  }
  return { from, steps, end };
}

export const said = (outcome: ApplyOutcome) =>
  outcome.kind === 'applied' ? 'applied' : conflictText({ ...outcome, isServer: true });

/** Every row of a schema, as the server's text. */
export const dumpOf = (schema: string) => `
  SELECT table_name, query_to_xml(format('SELECT t::text FROM %I.%I t ORDER BY 1', table_schema, table_name), false, true, '')::text
  FROM information_schema.tables WHERE table_schema = '${schema}' AND table_type = 'BASE TABLE' ORDER BY 1`;

export async function open(script: string) {
  const { user, source, state } = await startWith(script);
  const apply = async (plan: ApplyPlan, options: Partial<ApplyPlan> = {}) =>
    said(await database.apply(source, { ...plan, ...options }));
  return {
    user,
    source,
    state,
    apply,
    plan: (...calls: Call[]) => planOf(state, ...calls),
    /** The apply is refused in these words, and writes nothing. */
    async refuses(plan: ApplyPlan, words: string, options?: Partial<ApplyPlan>) {
      const before = await user.sql(dumpOf('public'));
      expect(await apply(plan, options)).toContain(words);
      expect(await user.sql(dumpOf('public'))).toEqual(before);
    },
    /** The source has exactly the branch's rows. */
    async matches({ end }: { end: DataState }, ...tables: string[]) {
      for (const table of tables) {
        const query = `SELECT t::text FROM ${table} t ORDER BY 1`;
        expect(await user.sql(query), table).toEqual((await succeed(end, query, { readOnly: true })).rows.rows);
      }
    },
  };
}
