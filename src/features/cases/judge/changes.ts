import { isObject, own, sameJson } from '../../../base/json';
import { formatNumber, t } from '../../../base/l10n';
import { isCode } from '../../../core/log/setup';
import { callsIn, type ToolStep, type Turn } from '../../../core/log/turns';
import { dialectOf } from '../../../data/dialects';
import type { Dialect } from '../../../data/sql/dialect';
import {
  type Case,
  type ChangeKind,
  type ChangeList,
  changeKinds,
  type Expectations,
  type ExpectedChange,
  type Failure,
} from '../case';
import { readRowFile } from '../file/row-files';
import { type ChangedRow, type ChangedRows, type NetChanges, netChangesIn } from '../run/net-changes';
import type { RunData } from '../run/run-data';
import { callGroups } from './calls';
import { countMessage, foundLines, valueMessage, wantedLines } from './row-lines';
import {
  type Arguments,
  differOnlyInNewIds,
  type Equal,
  type UnmatchedRows,
  unmatchedRowsOf,
  valueMatcher,
  wantedRow,
  wrongColumns,
} from './rows';

type RowMismatch = UnmatchedRows & { count: number };

export function argumentsIn(turns: Turn[]): Arguments {
  return callsIn(turns).flatMap(({ call }) => (isObject(call.input) ? Object.entries(call.input) : []));
}

/** Every change must be listed, and every listed change made. The earliest step's failure is reported first. */
export async function judgeChanges(
  turns: Turn[],
  data: RunData,
  { changes: expected }: Expectations,
  testCase: Pick<Case, 'file' | 'checks'>,
): Promise<Failure | undefined> {
  if (!expected) return undefined;
  const [written, calls, dialect] = [await netChangesIn(turns, data), callsIn(turns), dialectOf(data.engine)];
  const equal = valueMatcher(argumentsIn(turns), dialect);
  const wrong: RowMismatch[] = [];
  for (const table of new Set([...written.lists.map((list) => list.table), ...Object.keys(expected)]))
    for (const kind of changeKinds)
      wrong.push(
        await compare(listOf(written, table, kind), own(expected, table)?.[kind], equal, dialect, testCase.file),
      );
  const left = wrong.filter(({ list, count, missing }) => list.rows.length !== count || missing.length > 0);
  const areCountsRight = left.every(({ list, count }) => list.rows.length === count);
  const isExcused = areCountsRight && isOrderFree(testCase) && differOnlyInNewIds(left, equal);
  const failures = [
    ...schemaFailures(written, expected),
    ...(isExcused ? [] : left.map((each) => failureOf(each, written, calls, equal))),
  ];
  const stepOf = ({ key }: Failure): number => (key ? calls.findIndex((call) => call.key === key) : calls.length);
  const [first] = failures.sort((one, other) => stepOf(one) - stepOf(other));
  const side = (name: 'expected' | 'actual'): string => failures.map((failure) => failure[name]).join('\n\n');
  return first && { ...first, expected: side('expected'), actual: side('actual') };
}

function listOf({ lists }: NetChanges, table: string, kind: ChangeKind): ChangedRows {
  return lists.find((list) => list.table === table && list.kind === kind) ?? { table, kind, rows: [], secret: [] };
}

async function compare(
  list: ChangedRows,
  expected: ChangeList = 0,
  equal: Equal,
  dialect: Dialect,
  casesFile: string,
): Promise<RowMismatch> {
  if (typeof expected === 'number') return { list, count: expected, missing: [], extra: list.rows.slice(expected) };
  const rows = Array.isArray(expected) ? expected : await readRowFile(casesFile, expected);
  const wanted = rows.map((row, index) => wantedRow(list.kind, row, index));
  return { ...unmatchedRowsOf(list, wanted, equal, dialect), count: rows.length };
}

function isOrderFree({ checks }: Pick<Case, 'checks'>): boolean {
  return checks
    .flatMap(({ expect }) => callGroups(expect))
    .some(
      (group) =>
        group.length > 1 ||
        group.some(({ input = {}, inOrder }) => !inOrder && Object.values(input).some(Array.isArray)),
    );
}

function failureOf(wrong: RowMismatch, written: NetChanges, calls: ToolStep[], equal: Equal): Failure {
  const { list, count, missing, extra } = wrong;
  const { table, kind, rows } = list;
  const [found] = extra;
  // The expected row that comes nearest tells which values are wrong.
  const [nearest] = missing
    .map((wanted) => ({ wanted, columns: found ? wrongColumns(kind, wanted, found, equal) : [] }))
    .sort((one, other) => one.columns.length - other.columns.length);
  const isValue = nearest && found && count === rows.length;
  const heading = (amount: number): string => `${table}, ${kind}: ${formatNumber(amount)}`;
  return {
    stage: 'execution',
    message: isValue ? valueMessage(list, nearest.wanted, found, nearest.columns) : countMessage(list, count),
    expected: [heading(count), ...wantedLines(missing)].join('\n'),
    actual: [heading(rows.length), ...foundLines(list, extra)].join('\n'),
    path: ['changes', table, kind, ...(nearest ? [nearest.wanted.index] : [])],
    key: (found ? writerOf(written, table, found, nearest?.columns ?? []) : likelyWriter(written, table, calls))?.key,
  };
}

/** The first step that changed one of these columns of the row, or else the row at all. */
function writerOf({ steps }: NetChanges, table: string, { key }: ChangedRow, columns: string[]): ToolStep | undefined {
  const writers = steps.flatMap(({ step, changes }) => {
    const changed = changes.tables.find((each) => each.table === table);
    const row = changed?.rows.find((each) => sameJson(each.key, key));
    const set = changed?.columns.filter((_, at) => !sameJson(row?.before?.[at], row?.after?.[at])) ?? [];
    return row ? { step, isCause: set.some((column) => columns.includes(column)) } : [];
  });
  return (writers.find(({ isCause }) => isCause) ?? writers[0])?.step;
}

/** For a row that is missing: a call that could write and did not, else one that wrote to its table, or at all. */
function likelyWriter({ steps }: NetChanges, table: string, calls: ToolStep[]): ToolStep | undefined {
  return (
    calls.find(({ tool, record }) => tool?.kind === 'sql' && tool.writes && !record?.changes) ??
    (steps.find(({ changes }) => changes.tables.some((each) => each.table === table)) ?? steps[0])?.step ??
    calls.find(({ tool }) => tool && isCode(tool))
  );
}

function schemaFailures({ schema, steps }: NetChanges, expected: Record<string, ExpectedChange>): Failure[] {
  return [...new Set([...schema.keys(), ...Object.keys(expected)])].flatMap((name): Failure[] => {
    const [wanted, found] = [own(expected, name)?.schema, schema.get(name)];
    const [want, got] = [wanted, found].map((sql) => sql?.replace(/\s+/g, ' ').trim() ?? t`(no change)`);
    if (want === got) return [];
    return [
      {
        stage: 'execution',
        message: t`The schema of ${name} is not as expected.`,
        expected: `${name}, schema: ${want}`,
        actual: `${name}, schema: ${got}`,
        path: ['changes', name, 'schema'],
        key: steps.find(({ changes }) => changes.schema?.some((each) => each.name === name))?.step.key,
      },
    ];
  });
}
