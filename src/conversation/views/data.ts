import { describeChanges, userTables } from '../../core/cells';
import type { Database, DataState, Page } from '../../core/database';
import { messageOf } from '../../core/errors';
import type { EventTree } from '../../core/event-tree';
import { fold } from '../../core/fold';
import type { Changes, RowChange, TableChanges } from '../../core/rows';
import { summarize } from '../../core/text';
import { changedRow, type GridView, plainRow } from './row-changes';
import { type Place, placesIn, storyOf } from './story';

export const pageSize = 50;

/** The data as of one place in a branch. */
export interface Moment {
  label: string;
  data: DataState;
  changes?: Changes;
}

export interface TablesView {
  asOf: string;
  summary?: string;
  tables: { name: string; changes: number }[];
  grid?: GridView;
  /** How many of the grid's first rows are changes from outside the page: deleted rows, and those on other pages. */
  pinned: number;
  offset: number;
  total: number;
  error?: string;
}

export function placeLabel({ event }: Place): string {
  if (event.type === 'question') return `at the question “${summarize(event.text, 50)}”`;
  if (event.type === 'result') return `after ${summarize(event.call.name, 64)}`;
  if (event.type !== 'hold') return "at the model's reply";
  return event.stop.at === 'model'
    ? 'before the model call'
    : `before ${summarize(event.stop.call.name, 64)} takes effect`;
}

/** With no key, the end of the branch. */
export function momentOf(tree: EventTree, branch: string, key: string | undefined): Moment {
  const turns = storyOf(tree, branch);
  const places = placesIn(turns);
  const index = places.findIndex((place) => place.key === key);
  const place = places[index];
  if (place) {
    const { event } = place;
    const changes = event.type === 'result' ? event.call.changes : undefined;
    return {
      label: `Step ${index + 1} of ${places.length}, ${placeLabel(place)}`,
      data: fold(tree.pathTo(event)).data,
      changes,
    };
  }
  // A note, or a call that never ran, is no step of the walk, and still has its moment.
  const others = turns.flatMap((turn) =>
    turn.items.flatMap((item): Place[] => (item.kind === 'reply' ? item.calls : [item])),
  );
  const other = others.find((each) => each.key === key);
  if (other) return { label: 'At the selected entry', data: fold(tree.pathTo(other.event)).data };
  return { label: 'At the end of the branch', data: fold(tree.path(branch)).data };
}

/** One page of one table. With no table chosen, the first that the step changed. */
export async function tablesView(
  database: Database,
  moment: Moment,
  wanted: { table?: string; offset: number },
): Promise<TablesView> {
  const changed = userTables(moment.changes);
  const tables = (await database.tables(moment.data)).map(({ name }) => ({
    name,
    changes: changed.find(({ table }) => table === name)?.rows.length ?? 0,
  }));
  const view = {
    asOf: moment.label,
    summary: moment.changes && describeChanges(moment.changes),
    tables,
    pinned: 0,
    offset: 0,
    total: 0,
  };
  const chosen =
    tables.find(({ name }) => name === wanted.table) ?? tables.find(({ changes }) => changes > 0) ?? tables[0];
  if (!chosen) return view;
  const table = chosen.name;
  try {
    let offset = table === wanted.table ? wanted.offset : 0;
    let page = await database.page(moment.data, table, offset, pageSize);
    if (page.rows.length === 0 && offset > 0) {
      offset = Math.max(Math.ceil(page.total / pageSize) - 1, 0) * pageSize;
      page = await database.page(moment.data, table, offset, pageSize);
    }
    return {
      ...view,
      ...markedGrid(
        table,
        page,
        changed.find((each) => each.table === table),
      ),
      offset,
      total: page.total,
    };
  } catch (error) {
    return { ...view, grid: { table, columns: [], rows: [], omitted: 0 }, error: messageOf(error) };
  }
}

function markedGrid(table: string, page: Page, changes: TableChanges | undefined): { grid: GridView; pinned: number } {
  const byKey = new Map((changes?.rows ?? []).map((change) => [JSON.stringify(change.key), change]));
  // A change leaves out generated columns, so its values are matched to the page's by name.
  const aligned = ({ key, before, after }: RowChange, current: Page['rows'][number] = []): RowChange => {
    const align = (cells: RowChange['before']): RowChange['before'] =>
      cells &&
      page.columns.map((name, index) => {
        const at = changes?.columns.indexOf(name) ?? -1;
        return (at < 0 ? current[index] : cells[at]) ?? null;
      });
    return { key, before: align(before), after: align(after) };
  };
  const rows = page.rows.map((cells, index) => {
    const key = JSON.stringify(page.keys[index]);
    const change = byKey.get(key);
    byKey.delete(key);
    return change ? changedRow(aligned(change, cells)) : plainRow(cells);
  });
  const pinned = [...byKey.values()].slice(0, pageSize).map((change) => changedRow(aligned(change)));
  return {
    grid: { table, columns: page.columns, rows: [...pinned, ...rows], omitted: byKey.size - pinned.length },
    pinned: pinned.length,
  };
}
