import { PassThrough } from 'node:stream';
import * as vscode from 'vscode';
import type { ProgramTerminal } from '../../../core/ports/program';
import { LineInput } from './line-input';
import { forTerminal } from './terminal-text';

type PipedTerminal = Extract<ProgramTerminal, { kind: 'piped' }>;

/** The terminal of one agent's program. Every run uses the same one, until the user closes it. */
export class AgentTerminal {
  private terminal: vscode.Terminal | undefined;
  private readonly written = new vscode.EventEmitter<string>();
  /** The editor drops what is written before it has opened the terminal. */
  private early: string[] | undefined;
  private input: { stream: PassThrough; lines: LineInput } | undefined;
  private isAtLineStart = true;

  constructor(
    private readonly name: string,
    /** The user has pressed Ctrl+C, or closed it. */
    private readonly onInterrupt: () => void,
  ) {}

  get isOpen(): boolean {
    return this.terminal !== undefined;
  }

  get takesInput(): boolean {
    return this.input !== undefined;
  }

  /** Readies it for a run. It never takes the keyboard, and a terminal that is open comes forward only if asked to. */
  begin(command: string, { takesInput, reveal }: { takesInput: boolean; reveal: boolean }): PipedTerminal {
    if (reveal || !this.terminal) this.show({ takeFocus: false });
    this.remark(`> ${command}`);
    const stream = takesInput ? new PassThrough() : undefined;
    const lines = new LineInput({
      echo: (text) => this.send(text),
      line: (text) => stream?.write(`${text}\n`),
      end: () => this.endInput(),
    });
    this.input = stream && { stream, lines };
    return { kind: 'piped', write: (text) => this.send(forTerminal(text)), input: stream };
  }

  end(remark: string | undefined): void {
    this.endInput();
    if (remark) this.remark(`${remark}\n`);
  }

  /** As if the user had typed it there. */
  typeLine(text: string): void {
    this.input?.lines.take(`\x15${text.replace(/\p{Cc}+/gu, ' ')}\r`);
  }

  show({ takeFocus }: { takeFocus: boolean }): void {
    this.terminal ??= this.create();
    this.terminal.show(!takeFocus);
  }

  dispose(): void {
    this.terminal?.dispose();
  }

  private create(): vscode.Terminal {
    this.early = [];
    this.isAtLineStart = true;
    const pty: vscode.Pseudoterminal = {
      onDidWrite: this.written.event,
      open: () => {
        this.written.fire(this.early?.join('') ?? '');
        this.early = undefined;
      },
      close: () => {
        this.terminal = undefined;
        this.onInterrupt();
      },
      handleInput: (data) => {
        if (!data.includes('\x03')) return this.input?.lines.take(data);
        this.send('^C');
        this.onInterrupt();
      },
    };
    const iconPath = new vscode.ThemeIcon('debug-alt');
    return vscode.window.createTerminal({ name: `Spotter: ${this.name}`, pty, iconPath, isTransient: true });
  }

  private endInput(): void {
    this.input?.stream.end();
    this.input = undefined;
  }

  /** Spotter's own words are dim, and on a line of their own. */
  private remark(text: string): void {
    this.send(`${this.isAtLineStart ? '' : '\r\n'}\x1b[0;2m${forTerminal(text)}\x1b[0m\r\n`);
  }

  private send(text: string): void {
    if (text) this.isAtLineStart = text.endsWith('\n');
    if (this.early) this.early.push(text);
    else this.written.fire(text);
  }
}
