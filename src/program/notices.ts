import type { Notice } from '../core/log/program-events';

/** Gives each notice once, however often it is added. */
export class Notices {
  private readonly seen = new Set<string>();
  private readonly waiting: Notice[] = [];

  add(notice: Notice): void {
    const key = JSON.stringify(notice);
    if (!this.seen.has(key)) this.waiting.push(notice);
    this.seen.add(key);
  }

  take(): Notice[] {
    return this.waiting.splice(0);
  }
}
