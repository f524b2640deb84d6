import type { LogEvent } from './events';

/** Events that lead up to a step and are taken again with it. */
const leadIns: ReadonlySet<LogEvent['type']> = new Set(['setup', 'hold', 'retry', 'rerun']);

/** The id of the conversation that a branch or a step belongs to. */
export function conversationOf(id: string): string {
  return id.split('-')[0] ?? id;
}

/** The events of one conversation, as the tree that their parents make. */
export class EventTree {
  private readonly events = new Map<string, LogEvent>();
  private readonly parents = new Map<string, LogEvent>();
  private readonly children = new Map<string, LogEvent[]>();
  private readonly heads = new Map<string, LogEvent>();
  private lastNumber = 0;
  private lastBranchNumber = 1;
  private givenTitle: string | undefined;
  private firstQuestion: string | undefined;
  /** The last event on any branch. */
  latest: LogEvent | undefined;

  constructor(readonly id: string) {}

  add(event: LogEvent): void {
    this.lastNumber = Math.max(this.lastNumber, Number(event.id.split('-')[1]) || 0);
    if (event.type === 'title') {
      this.givenTitle = event.title;
      return;
    }
    this.lastBranchNumber = Math.max(this.lastBranchNumber, Number(event.branch.split('-b')[1]) || 1);
    // When a damaged line took the parent with it, the branch's last whole event stands in.
    const parent = event.parent === null ? undefined : (this.events.get(event.parent) ?? this.heads.get(event.branch));
    if (parent) {
      this.parents.set(event.id, parent);
      this.children.set(parent.id, [...(this.children.get(parent.id) ?? []), event]);
    }
    if (event.type === 'question') this.firstQuestion ??= event.text;
    this.events.set(event.id, event);
    this.heads.set(event.branch, event);
    this.latest = event;
  }

  get title(): string {
    return this.givenTitle ?? this.firstQuestion ?? 'Empty conversation';
  }

  /** Oldest first. */
  get branches(): string[] {
    return [...this.heads.keys()];
  }

  nextEventId(): string {
    return `${this.id}-${this.lastNumber + 1}`;
  }

  nextBranchId(): string {
    return `${this.id}-b${this.lastBranchNumber + 1}`;
  }

  event(id: string): LogEvent | undefined {
    return this.events.get(id);
  }

  head(branch: string): LogEvent | undefined {
    return this.heads.get(branch);
  }

  /** From the root to this event. */
  pathTo(event: LogEvent | undefined): LogEvent[] {
    const path: LogEvent[] = [];
    for (let at = event; at; at = this.parents.get(at.id)) path.push(at);
    return path.reverse();
  }

  path(branch: string): LogEvent[] {
    return this.pathTo(this.heads.get(branch));
  }

  /** The branches that part ways with this event at its parent, its own included. */
  alternatives(event: LogEvent): string[] {
    const parent = this.parents.get(event.id);
    return (parent ? (this.children.get(parent.id) ?? []) : []).map((child) => child.branch);
  }

  /** The event that a rerun of this step grows from. */
  before(step: LogEvent): LogEvent | undefined {
    let at = this.parents.get(step.id);
    while (at && leadIns.has(at.type)) at = this.parents.get(at.id);
    return at;
  }
}
