import type { Secrets } from '../../base/secrets';

const keptCharacters = 8000;

/** The end of what a server has printed since it was last read. */
export class ServerLog {
  private text = '';
  private isCut = false;

  constructor(private readonly secrets: Secrets) {}

  write(text: string): void {
    this.text += text;
    if (this.text.length <= keptCharacters * 2) return;
    // Hidden first, or the cut could leave half of a secret that nothing recognises.
    this.text = this.secrets.hide(this.text).slice(-keptCharacters);
    this.isCut = true;
  }

  line(text: string): void {
    this.write(`${this.text === '' || this.text.endsWith('\n') ? '' : '\n'}${text}\n`);
  }

  take(): string {
    const text = this.secrets.hide(this.text).trim();
    const isCut = this.isCut || text.length > keptCharacters;
    this.text = '';
    this.isCut = false;
    return isCut ? `[Earlier output was left out.]\n${text.slice(-keptCharacters)}` : text;
  }
}
