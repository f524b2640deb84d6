// biome-ignore lint/suspicious/noControlCharactersInRegex: an arrow or a function key is one of these sequences
const keys = /\x1b(?:\[[\d;]*.|O.|.)?|\r\n|./gsu;

export interface LineListener {
  echo(text: string): void;
  line(text: string): void;
  /** Ctrl+D, on an empty line. */
  end(): void;
}

/** Gathers keys into lines, with Backspace and Ctrl+U, since an extension's terminal does no line editing. */
export class LineInput {
  private typed: string[] = [];

  constructor(private readonly listener: LineListener) {}

  take(data: string): void {
    const { listener } = this;
    for (const [key] of data.matchAll(keys)) {
      if (/^[\r\n]/.test(key)) {
        listener.echo('\r\n');
        listener.line(this.typed.splice(0).join(''));
      } else if (key === '\x7f' || key === '\b') this.erase(1);
      else if (key === '\x15') this.erase(this.typed.length);
      else if (key === '\x04' && this.typed.length === 0) listener.end();
      else if (key >= ' ') {
        this.typed.push(key);
        listener.echo(key);
      }
    }
  }

  private erase(count: number): void {
    this.listener.echo('\b \b'.repeat(this.typed.splice(-count).length));
  }
}
