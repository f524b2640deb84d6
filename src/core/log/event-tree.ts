import { t } from '../../base/l10n';
import { type EventOf, isOnBranch, type LogEvent } from './events';

/** Events that come just before a step and are repeated when it is rerun. */
const leadIns: ReadonlySet<LogEvent['type']> = new Set([
  'setup',
  'hold',
  'request',
  'retry',
  'rerun',
  'running',
  'launch',
  'released',
]);

/** The id of the conversation that a branch or a step belongs to. */
export function conversationOf(id: string): string {
  return id.split('-')[0] ?? id;
}

export function numberOf(eventId: string): number {
  return Number(eventId.split('-')[1]) || 0;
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
  firstQuestion: string | undefined;
  /** Oldest first. */
  readonly applies: EventOf<'applied'>[] = [];
  readonly launches: EventOf<'launch'>[] = [];
  /** The steps of an apply whose end was never recorded. */
  applying: string[] = [];
  /** The steps whose standing approval has ended. */
  readonly withdrawn = new Set<string>();
  /** The numbers of events that were written, and cannot be read. */
  readonly lost = new Set<number>();
  /** The last event on any branch. */
  latest: LogEvent | undefined;

  constructor(readonly id: string) {}

  add(event: LogEvent): void {
    this.noteGapBefore(numberOf(event.id));
    if (event.type === 'withdrawn') this.withdrawn.add(event.step);
    if (event.type === 'title') this.givenTitle = event.title;
    if (event.type === 'launch') this.launches.push(event);
    if (event.type === 'applied') this.applies.push(event);
    if (event.type === 'applying' || event.type === 'applied')
      this.applying = event.type === 'applying' ? event.steps : [];
    if (!isOnBranch(event)) return;
    this.lastBranchNumber = Math.max(this.lastBranchNumber, Number(event.branch.split('-b')[1]) || 1);
    // If the parent's line is damaged, the branch's last readable event becomes the parent.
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

  private noteGapBefore(number: number): void {
    for (let lost = Math.max(this.lastNumber + 1, number - 1000); lost < number; lost++) this.lost.add(lost);
    this.lost.delete(number);
    this.lastNumber = Math.max(this.lastNumber, number);
  }

  get title(): string {
    return this.givenTitle ?? this.firstQuestion ?? t`Empty conversation`;
  }

  /** How many events its branches have between them. */
  get size(): number {
    return this.events.size;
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

  /** The events with the same parent as this one, itself included. */
  siblings(event: LogEvent): LogEvent[] {
    return this.children.get(this.parents.get(event.id)?.id ?? '') ?? [event];
  }

  /** Of the branches that pass through an event, the one that was added to last. */
  latestBranchBelow(event: LogEvent): string {
    let latest = event;
    for (const waiting = [event]; waiting.length > 0; ) {
      const next = waiting.pop() ?? event;
      if (numberOf(next.id) > numberOf(latest.id)) latest = next;
      waiting.push(...(this.children.get(next.id) ?? []));
    }
    return latest.branch;
  }

  /** The parent event for a rerun of this step. */
  before(step: LogEvent): LogEvent | undefined {
    let at = this.parents.get(step.id);
    while (at && leadIns.has(at.type)) at = this.parents.get(at.id);
    return at;
  }
}
