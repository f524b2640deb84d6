import type { Readable } from 'node:stream';
import { parseJson } from '../json';

/** Starts each message, as in RFC 7464, so that a start-up banner on the same pipe is not taken for one. */
const recordSeparator = '\x1e';

export interface MessageListener {
  onMessage(message: object): void;
  onNoise?(text: string): void;
  /** A longer line is dropped as it arrives. */
  maxCharacters?: number;
  onTooLong?(): void;
}

export function messageLine(message: object): string {
  return `${recordSeparator}${JSON.stringify(message)}\n`;
}

export function readMessages(stream: Readable, listener: MessageListener): void {
  let line = '';
  stream.setEncoding('utf8').on('data', (text: string) => {
    for (const [at, part] of text.split('\n').entries()) {
      if (at > 0) {
        deliver(line, listener);
        line = '';
      }
      line += part;
      if (line.length > (listener.maxCharacters ?? Number.POSITIVE_INFINITY)) {
        line = '';
        listener.onTooLong?.();
      }
    }
  });
}

function deliver(line: string, { onMessage, onNoise }: MessageListener): void {
  const start = line.lastIndexOf(recordSeparator);
  const message = start >= 0 && line[start + 1] === '{' && (parseJson(line.slice(start + 1)) as object | undefined);
  const noise = message ? line.slice(0, start) : line;
  if (noise) onNoise?.(`${noise}\n`);
  if (message) onMessage(message);
}
