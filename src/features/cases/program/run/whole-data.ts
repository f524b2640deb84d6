import type { EventTree } from '../../../../core/log/event-tree';
import type { LogEvent } from '../../../../core/log/events';
import type { Changes } from '../../../../core/log/rows';
import type { Turn } from '../../../../core/log/turns';
import type { DataQueries } from '../../../../core/ports/engine';
import { mergeChanges } from '../../../../data/merge-changes';
import { RunData } from '../../run/run-data';

/**
 * The data that all of a run's conversations share. Each branch logs the others' rows too, so a turn's rows are not its
 * calls', but what lies between the data at its question and that at the next.
 */
export class WholeData extends RunData {
  /** `end` is an event whose data has all the rows of the turns. */
  constructor(
    database: DataQueries,
    tree: EventTree,
    signal: AbortSignal,
    private readonly turns: Turn[],
    private readonly end: LogEvent | undefined,
  ) {
    super(database, tree, signal);
  }

  override endOf(turns: Turn[]): LogEvent | undefined {
    const later = this.turns.slice(this.turns.findLastIndex((turn) => turns.includes(turn)) + 1);
    return later.find(hasReplies)?.event ?? this.end;
  }

  override async netOf(turns: Turn[]): Promise<Changes | undefined> {
    const first = turns.find(hasReplies);
    if (!first) return undefined;
    const before = first === this.turns.find(hasReplies) ? [] : this.writesUpTo(first.event);
    const after = this.writesUpTo(this.endOf(turns));
    const changesOf = async (events: LogEvent[], others: LogEvent[]): Promise<Changes[]> => {
      const own = events.filter((event) => !others.includes(event));
      return (await Promise.all(own.map((event) => this.changesAt(event)))).flatMap((changes) => changes ?? []);
    };
    const undone = (await changesOf(before, after)).reverse().map(reversed);
    const net = mergeChanges([...undone, ...(await changesOf(after, before))]);
    return net && { ...net, schema: netSchema(net.schema ?? []) };
  }

  private writesUpTo(event: LogEvent | undefined): LogEvent[] {
    const path = this.tree.pathTo(event);
    return path
      .slice(path.findLastIndex(({ type }) => type === 'start') + 1)
      .filter(({ type }) => type === 'changes' || type === 'result');
  }
}

function hasReplies({ items }: Turn): boolean {
  return items.length > 0;
}

function reversed({ tables, schema = [] }: Changes): Changes {
  const swap = <T extends { before?: unknown; after?: unknown }>(each: T): T => ({
    ...each,
    before: each.after,
    after: each.before,
  });
  return {
    tables: tables.toReversed().map((table) => ({ ...table, rows: table.rows.map(swap) })),
    schema: schema.toReversed().map(swap),
  };
}

function netSchema(changes: NonNullable<Changes['schema']>): Changes['schema'] {
  return [...new Map(changes.map((last) => [last.name, last])).values()].filter(
    (last) => changes.find(({ name }) => name === last.name)?.before !== last.after,
  );
}
