import { createInterface, type Interface } from 'node:readline';
import { styleText } from 'node:util';
import { escapeControls } from '../../base/plain-text';
import type { Tone } from '../../views/tone';

export { escapeControls };

type Style = Parameters<typeof styleText>[0];

const toneStyles: Record<Tone, Style> = { good: 'green', plain: 'dim', warning: 'yellow', error: 'red', held: 'cyan' };

let hasProgressLine = false;

export function write(stream: NodeJS.WriteStream, text: string, tone?: Tone): void {
  if (hasProgressLine) process.stderr.write('\r\x1b[K');
  hasProgressLine = false;
  const isColoured = tone && stream.isTTY && !process.env.NO_COLOR && typeof styleText === 'function';
  stream.write(isColoured ? styleText(toneStyles[tone], escapeControls(text)) : escapeControls(text));
}

export function print(text: string, tone?: Tone): void {
  write(process.stdout, `${text}\n`, tone);
}

/** Progress goes to standard error, so that standard output can be piped. */
export function report(text: string, tone?: Tone): void {
  write(process.stderr, `${text}\n`, tone);
}

/** What the model is busy with. On a terminal, progress keeps to one line, which the next output overwrites. */
export function reportActivity({ text, done }: { text: string; done?: number }): void {
  const line = done === undefined ? text : `${text}: ${Math.round(done * 100)}%`;
  if (done !== undefined && process.stderr.isTTY) {
    write(process.stderr, line, 'plain');
    hasProgressLine = true;
  } else if (done !== 0) report(line, 'plain');
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

const history: string[] = [];

/** One line from the terminal, or undefined at Ctrl+C or Ctrl+D. */
export function askLine(prompt: string): Promise<string | undefined> {
  const lines: Interface = createInterface({ input: process.stdin, output: process.stderr, history });
  return new Promise((resolve) => {
    const giveUp = (): void => {
      process.stderr.write('\n');
      resolve(undefined);
    };
    lines.once('close', giveUp).once('SIGINT', () => lines.close());
    lines.question(escapeControls(prompt), (line) => {
      lines.off('close', giveUp).close();
      resolve(line);
    });
  });
}

export function isYes(line = ''): boolean {
  return /^(y|yes|s|s[ií])$/i.test(line.trim());
}

/** While the task runs, Ctrl+C calls `stop` in place of ending the process. */
export async function stoppable<T>(stop: () => void, task: () => Promise<T>): Promise<T> {
  process.once('SIGINT', stop).once('SIGTERM', stop);
  try {
    return await task();
  } finally {
    process.off('SIGINT', stop).off('SIGTERM', stop);
  }
}
