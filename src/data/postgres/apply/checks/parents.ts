import { t } from '../../../../base/l10n';
import type { Cell, TableChanges } from '../../../../core/log/rows';
import type { ApplyPlan, Conflict } from '../../../../core/ports/engine';
import { labelAmong } from '../../../apply/label';
import type { Write } from '../../branch/net-rows';
import type { Catalog, Relation } from '../../catalog/catalog';
import type { Drift } from '../source/drift';
import type { Lookup } from '../source/lookup';
import { columnNames, identityOf, isSame, pick, type Table, type Tables } from '../source/tables';

/** Rows that a step's rows come to point at through one foreign key, as they were before the first step. */
export interface Parent {
  step: string;
  table: string;
  references: string[];
  rows: Cell[][];
}

export async function parentsOf(lookup: Lookup, catalog: Catalog, { steps }: ApplyPlan): Promise<Parent[]> {
  const parents: Parent[] = [];
  for (const { step, changes } of steps) {
    for (const { table, rows } of changes?.tables ?? []) {
      const child = catalog.require(table);
      for (const { columns, references, table: oid } of child.foreignKeys) {
        const parent = catalog.withOid(oid);
        if (!parent || parent.root) continue;
        const found = (await lookup.byColumns(parent, references, newValues(child, columns, rows))).flat();
        if (found.length > 0) parents.push({ step, table: parent.name, references, rows: found });
      }
    }
  }
  return parents;
}

export async function replacedParents(lookup: Lookup, table: Table, parent: Parent, drift: Drift): Promise<Conflict[]> {
  const { references } = parent;
  const keys = parent.rows.map((cells) => pick(table, references, cells));
  const today = await lookup.byColumns(table, references, keys);
  // A serial or a uuid is not handed out again, so a redo may go on with it.
  const canBeReused = !table.columns.some(
    ({ name, type }) => references.includes(name) && (type === 'uuid' || Object.hasOwn(table.sequences, name)),
  );
  return parent.rows.flatMap((approved, at): Conflict | [] => {
    const [found, now] = [drift.row(table.name, approved), today[at]?.[0]];
    const versions = { table: table.name, columns: columnNames(table), found, wanted: found, now };
    if (!now) return { ...versions, reason: t`that the step points at was deleted by another program` };
    const texts = table.columns.filter(
      ({ name, type }, place) =>
        /^(text|char|\S*citext)/.test(type) && found[place] !== null && !references.includes(name),
    );
    const marks = [...table.uniques.flat(), labelAmong(texts.map(({ name }) => name)) ?? ''];
    if (isSame(pick(table, marks, found), pick(table, marks, now))) return [];
    const reason = t`that the step points at may be another row now, under the same id`;
    return { ...versions, reason, ...(canBeReused && { reusedKey: keys[at] }) };
  });
}

/** The rows that a statement points at by an id which a trigger gave them in the branch, and not in the source. */
export function movedParents(
  tables: Tables,
  writes: (Write & Pick<TableChanges, 'table'>)[],
  drift: Drift,
): Conflict[] {
  const drifted = drift.rows;
  return [...new Set(writes.map(({ table }) => tables.get(table)))].flatMap((child) =>
    child.foreignKeys.flatMap(({ columns, references, table: oid }) => {
      const parent = tables.withOid(oid);
      const rows = writes.filter(({ table }) => table === child.name);
      const keys = new Set(newValues(child, columns, rows).map(identityOf));
      return drifted.flatMap(({ table, approved, written }) => {
        if (table !== parent?.name) return [];
        const key = pick(parent, references, approved);
        if (!keys.has(identityOf(key)) || isSame(key, pick(parent, references, written))) return [];
        const reason = t`that the step points at is added by a trigger, which gives it another id on the server`;
        return { table, columns: columnNames(parent), reason, wanted: approved, instead: written };
      });
    }),
  );
}

function newValues(child: Relation, columns: string[], rows: Write[]): Cell[][] {
  const values = rows.flatMap(({ before, after }) => {
    const cells = after && pick(child, columns, after);
    return cells && !cells.includes(null) && !isSame(cells, before && pick(child, columns, before)) ? [cells] : [];
  });
  return [...new Map(values.map((cells) => [identityOf(cells), cells])).values()];
}
