import { t } from '../../base/l10n';
import type { CallRecord, Outcome } from '../../core/log/calls';
import type { ToolStep } from '../../core/log/turns';
import { unlistedIn, userTables } from '../../data/cells';

/** An outcome, grouped for counting. The command line's JSON calls it `fate`. */
export type CallStatus = 'made' | 'refused' | 'failed' | 'stopped' | 'supplied' | 'imported';

/** The calls and row changes of a turn up to its answer, as the log has them. */
export interface TurnFacts {
  /** A call that the turn was stopped before has no step. */
  calls: { key: string; step: string | null; tool: string; outcome: Outcome; fate: CallStatus }[];
  /** Summed over the steps, so a row that two steps changed counts twice. */
  rows: { added: number; changed: number; deleted: number };
  schemaChanges: number;
  /** In words, the changes that have no rows to count. */
  unlisted?: string[];
}

const statusByOutcome: Record<Outcome, CallStatus> = {
  ok: 'made',
  empty: 'made',
  unknown_tool: 'refused',
  disabled: 'refused',
  invalid_input: 'refused',
  unauthenticated: 'refused',
  unauthorized: 'refused',
  denied: 'refused',
  failed: 'failed',
  timeout: 'failed',
  cancelled: 'stopped',
  invalid_output: 'failed',
};

function callStatus({ supplied, imported, outcome, notRewound, status }: CallRecord): CallStatus {
  if (imported) return 'imported';
  // Spotter refuses none of a program's calls, not even one that breaks its schema.
  if (status) return status === 'success' ? 'made' : 'failed';
  // Only its rows were denied: the code ran.
  if (outcome === 'denied' && notRewound) return 'made';
  return supplied ? 'supplied' : statusByOutcome[outcome];
}

/** `calls` are those that were taken or skipped. */
export function turnFacts(calls: ToolStep[]): TurnFacts {
  const records = calls.flatMap(({ record }) => record ?? []);
  const rows = { added: 0, changed: 0, deleted: 0 };
  for (const table of records.flatMap(({ changes }) => userTables(changes))) {
    for (const { before, after } of table.rows) rows[!before ? 'added' : after ? 'changed' : 'deleted'] += 1;
  }
  const unlisted = records.flatMap((record) =>
    record.wroteFile ? t`the database file itself changed` : unlistedIn(record.changes),
  );
  return {
    ...(unlisted.length > 0 && { unlisted: [...new Set(unlisted)] }),
    calls: calls.map(({ key, step, call, record }) => ({
      key,
      step: step ?? null,
      tool: call.name,
      outcome: record?.outcome ?? 'cancelled',
      fate: record ? callStatus(record) : 'stopped',
    })),
    rows,
    schemaChanges: records.reduce((sum, { changes }) => sum + (changes?.schema?.length ?? 0), 0),
  };
}
