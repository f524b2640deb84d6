import { t } from '../../../../base/l10n';
import type { Cell } from '../../../../core/log/rows';
import type { ApplyStep, Conflict, Refusal } from '../../../../core/ports/engine';
import { refusal, stepConflict } from '../../../apply/conflicts';
import { keywordOf } from '../../../sql/tokens';
import { tokenize } from '../../dialect/tokenizer';
import { drawsOf, wasDrawn } from '../source/ids';
import { checkRules } from '../source/rerun';
import type { Source } from '../source/source';
import { columnNames, identityOf, isSame, keyOf, pick, type Table, type Tables } from '../source/tables';
import type { Baseline } from './baseline';
import { replacedParents } from './parents';
import { locate, takenValues } from './rows';

/* All that can be checked by reading. It comes before any step runs, so that these refusals use up no id. */

/** What no data could make right: a table that is not as it was, or a statement that apply cannot repeat. */
export function checkSchema(steps: ApplyStep[], tables: Tables, baseline: Baseline | undefined): Refusal | undefined {
  for (const step of steps) {
    const [truncated] = step.changes?.journal?.truncated ?? [];
    if (truncated) return refusal(step, [truncation(truncated)], 'byHand');
    const tokens = (step.statements ?? []).flatMap(({ sql }) => tokenize(sql));
    if (tokens.some((token) => keywordOf(token) === 'SETVAL') || drawsOf(step).some(({ after }) => !after.isCalled))
      return refusal(step, [stepConflict(t`sets a sequence, which no transaction can take back`)], 'byHand');
    const names = [
      ...(step.changes?.journal?.counts ?? []).map(({ table }) => table),
      ...(baseline?.parents ?? []).flatMap((parent) => (parent.step === step.step ? parent.table : [])),
    ];
    const conflicts = [...new Set(names)].flatMap((name) => changedTable(step, name, tables, baseline) ?? []);
    if (conflicts.length > 0) return refusal(step, conflicts);
  }
  return undefined;
}

export function truncation(table: string): Conflict {
  return stepConflict(
    t`empties ${table} with TRUNCATE, which could take rows that nobody approved (DELETE can be applied)`,
  );
}

function changedTable(step: ApplyStep, name: string, tables: Tables, baseline?: Baseline): Conflict | undefined {
  const [now, was] = [tables.find(name), baseline?.catalog.find(name)];
  const columns = was ? columnNames(was) : step.changes?.tables.find(({ table }) => table === name)?.columns;
  const conflict = (reason: string): Conflict => ({ table: name, columns: columns ?? [], reason });
  if (!now) return conflict(t`is in a table that has been dropped or renamed, or has left the search path`);
  if (was && was.qualified !== now.qualified)
    return conflict(t`is in ${was.qualified}, and the search path now finds ${now.qualified} instead`);
  const hasSameTypes = !was || was.columns.every(({ type }, at) => type === now.columns[at]?.type);
  if (hasSameTypes && (!columns || isSame(columns, columnNames(now)))) return undefined;
  const list = now.columns.map((column) => `${column.name} ${column.type}`).join(', ');
  return conflict(t`is in a table whose columns have changed, to ${list}`);
}

/** Each row is checked for the first step that touches it. With `lock`, it stays so until the transaction ends. */
export async function checkData(
  source: Source,
  baseline: Baseline | undefined,
  lock: boolean,
): Promise<Refusal | undefined> {
  const { session, lookup, tables, ids, drift, plan } = source;
  const touched = new Set<string>();
  const released = new Map<string, Set<string>>();
  for (const step of plan.steps) {
    // A later step's rule can rest on an earlier step's rows.
    const conflicts = touched.size > 0 ? [] : await checkRules(session, step);
    for (const { table: name, rows } of step.changes?.tables ?? []) {
      const table = tables.get(name);
      if (!table.may.SELECT) continue;
      const writes = rows
        .filter(({ key }) => !touched.has(identityOf([name, key])))
        .map((row) => drift.write(name, row));
      for (const { key } of rows) touched.add(identityOf([name, key]));
      const keys = released.get(name) ?? new Set();
      released.set(name, keys);
      for (const { before } of writes) if (before) keys.add(identityOf(keyOf(table, before)));
      const getsFreshId = freshIdTest(source, step, table);
      const fixed = writes.filter(({ after = [] }) => !getsFreshId(after));
      const stale = (await locate(source, table, writes, lock)).conflicts;
      for (const each of [...stale, ...(await takenValues(source, table, fixed, keys))]) conflicts.push(each);
    }
    for (const parent of baseline?.parents.filter((each) => each.step === step.step) ?? [])
      for (const each of await replacedParents(lookup, tables.get(parent.table), parent, drift)) conflicts.push(each);
    if (conflicts.length === 0) conflicts.push(...(await ids.taken(step, tables)));
    if (conflicts.length > 0) return refusal(step, conflicts);
  }
  return undefined;
}

/** Whether a trigger adds a row, under an id that the source will choose. */
function freshIdTest({ tables, ids }: Source, step: ApplyStep, table: Table): (cells: Cell[]) => boolean {
  const hasDirectRows = step.changes?.journal?.direct.some((write) => write.table === table.name);
  const draws = drawsOf(step).filter(({ name }) => !hasDirectRows || !ids.names.includes(name));
  const tests = table.uniques
    .flat()
    .flatMap((column) =>
      draws
        .filter(({ name }) => tables.sequencesIn(table, column).includes(name))
        .map((draw) => (cells: Cell[]) => wasDrawn(draw, pick(table, [column], cells)[0])),
    );
  return (cells) => tests.some((test) => test(cells));
}
