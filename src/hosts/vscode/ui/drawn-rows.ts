import { setImmediate } from 'node:timers/promises';

interface Drawn<Row> {
  row: Row;
  id: string | undefined;
  appearance: string;
}

/**
 * The rows that a tree view has been given. VS Code forgets the rows under one that it redraws until it has them
 * again, so a click on them meanwhile comes with no row, and it can end a redraw by taking the keyboard back. So only
 * what looks different is redrawn.
 */
export class DrawnRows<Row extends object> {
  /** Promises, since rows that are still loading can be out of date too. */
  private readonly children = new WeakMap<object, Promise<Drawn<Row>[]>>();
  private readonly loading = new Set<Promise<unknown>>();

  constructor(
    private readonly rowsUnder: (parent?: Row) => Promise<Row[]>,
    private readonly treeItemOf: (row: Row) => { id?: string },
  ) {}

  async draw(parent?: Row): Promise<Row[]> {
    const drawn = this.read(parent);
    this.children.set(parent ?? this, drawn);
    this.loading.add(drawn);
    return (await drawn.finally(() => this.loading.delete(drawn))).map(({ row }) => row);
  }

  get isDrawing(): boolean {
    return this.loading.size > 0;
  }

  /** Waits until no rows are loading, and VS Code has had its turn to take the last of them. */
  async settled(): Promise<void> {
    do {
      await Promise.allSettled(this.loading);
      await setImmediate();
    } while (this.isDrawing);
  }

  /** Brings the rows up to date in place, and gives those to redraw. Undefined stands for all under the parent. */
  async outdated(parent?: Row): Promise<Row[] | undefined> {
    const drawn = await this.children.get(parent ?? this)?.catch(() => []);
    if (!drawn) return [];
    const current = await this.read(parent);
    if (current.length !== drawn.length || current.some(({ id }, at) => id !== drawn[at]?.id))
      return this.forget(parent);
    const found: Row[] = [];
    for (const [at, { row, appearance }] of drawn.entries()) {
      const now = current[at] as Drawn<Row>;
      drawn[at] = { ...now, row: Object.assign(row, now.row) };
      const under = now.appearance === appearance ? await this.outdated(row) : this.forget(row);
      found.push(...(under ?? [row]));
    }
    return found;
  }

  /** For a parent that is redrawn with all that is under it. */
  forget(parent?: Row): undefined {
    this.children.delete(parent ?? this);
  }

  private async read(parent: Row | undefined): Promise<Drawn<Row>[]> {
    return (await this.rowsUnder(parent)).map((row) => {
      const item = this.treeItemOf(row);
      return { row, id: item.id, appearance: JSON.stringify(item) };
    });
  }
}
