/** Separates rows, as a line feed separates values, so that a one-line search never matches across either. */
export const rowBreak = '\n\r\r\n';

/** The texts and numbers of a block's rows in one string, which is quicker to read and to search than one for each. */
export class BlockText {
  private readonly ends: Int32Array;

  constructor(private readonly text: string) {
    const ends: number[] = [];
    for (let at = text.indexOf(rowBreak); at >= 0; at = text.indexOf(rowBreak, at + rowBreak.length)) ends.push(at);
    this.ends = Int32Array.from([...ends, text.length]);
  }

  get length(): number {
    return this.text.length;
  }

  get rowCount(): number {
    return this.ends.length;
  }

  /** 1 for each row in which the pattern is found. */
  rowsWith(pattern: RegExp): Uint8Array {
    const found = new Uint8Array(this.rowCount);
    const next = new RegExp(pattern, `${pattern.flags}g`);
    for (let row = 0; row < this.rowCount && next.test(this.text); row++) {
      while ((this.ends[row] ?? next.lastIndex) < next.lastIndex) row++;
      found[row] = 1;
      next.lastIndex = this.ends[row] ?? this.length;
    }
    return found;
  }
}
