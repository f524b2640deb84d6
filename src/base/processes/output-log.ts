/** What a program printed. Of a long output, only the beginning and the end are kept. */
export class OutputLog {
  private head = '';
  private tail = '';
  private length = 0;

  constructor(private readonly keptAtEachEnd = 4000) {}

  add(text: string): void {
    const room = this.keptAtEachEnd - this.head.length;
    this.head += text.slice(0, room);
    this.tail = (this.tail + text.slice(room)).slice(-this.keptAtEachEnd);
    this.length += text.length;
  }

  /** All since the last `take`. */
  take(): string {
    const missing = this.length - this.head.length - this.tail.length;
    const text = this.head + (missing > 0 ? `\n[${missing} characters left out]\n` : '') + this.tail;
    this.head = '';
    this.tail = '';
    this.length = 0;
    return text;
  }
}
