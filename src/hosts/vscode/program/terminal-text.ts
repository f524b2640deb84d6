import { escapeControls } from '../../../base/plain-text';

// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour, or a move within the line
const harmless = /(\x1b\[[\d;]*[mK]|[\r\b])/;

/** A program prints what its model and its rows say, so it may colour its text, and give the terminal no other order. */
export function forTerminal(output: string): string {
  return output
    .split(harmless)
    .map((part, at) => (at % 2 === 1 ? part : escapeControls(part)))
    .join('')
    .replaceAll('\n', '\r\n');
}

export function withoutColours(output: string): string {
  return escapeControls(
    output
      .split(harmless)
      .filter((_, at) => at % 2 === 0)
      .join(''),
  );
}
