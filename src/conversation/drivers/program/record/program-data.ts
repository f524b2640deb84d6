import { randomUUID } from 'node:crypto';
import { type DataState, dataOn } from '../../../../core/log/data-state';
import type { EventBody } from '../../../../core/log/events';
import type { Changes } from '../../../../core/log/rows';
import type { RunningProgram } from '../../../../core/ports/program';
import { mergeChanges } from '../../../../data/merge-changes';

export type Start = Extract<EventBody, { type: 'start' }>;

/** The one copy of the database that all of a program's conversations share. */
export class ProgramData {
  /** What the copy held when it was last looked at. */
  state: DataState;
  /** How many of its writes some conversation has logged. */
  logged = 0;

  constructor(public start: Start) {
    this.state = dataOn(start.data, start.now);
  }

  startOn(start: Start): void {
    this.start = start;
    this.logged = 0;
    this.state = dataOn(start.data, start.now);
  }

  /** Notes what the program has written since the last look, and tells whether there was anything. */
  async look(program: RunningProgram): Promise<boolean> {
    const changes = await program.changes(this.state);
    if (changes) this.state = { ...this.state, writes: [...this.state.writes, { step: randomUUID(), changes }] };
    return changes !== undefined;
  }

  async restore(program: RunningProgram, writes: DataState['writes']): Promise<void> {
    this.state = { ...this.state, writes };
    this.logged = writes.length;
    await program.restore(this.state);
  }

  /** The net effect of the writes from this one on. */
  changesFrom(index: number): Changes | undefined {
    return netChanges(this.state.writes.slice(index));
  }
}

export function netChanges(writes: DataState['writes']): Changes | undefined {
  return mergeChanges(writes.map(({ changes }) => changes));
}
