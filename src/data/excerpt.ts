import type { Cell } from '../core/log/rows';
import type { Excerpt } from '../core/ports/table-reader';

const cellLength = 48;
const beforeMatch = 12;

/** At most `most` characters, where a byte is written with two. */
export function excerptOf(cell: Cell, most: number): Excerpt {
  if (cell === null || typeof cell === 'number' || typeof cell === 'boolean') return { cell };
  if (typeof cell === 'string') {
    // Half of a surrogate pair is no character.
    return cell.length <= most ? { cell } : { cell: cell.slice(0, most).replace(/\p{Cs}$/u, ''), length: cell.length };
  }
  if ('integer' in cell || 'real' in cell) return { cell };
  if ('json' in cell) return cell.json.length <= most ? { cell } : excerptOf(cell.json, most);
  const base64 = 'blob' in cell ? cell.blob : cell.text;
  const length = bytesIn(base64);
  if (length * 2 <= most) return { cell };
  const start = base64.slice(0, Math.floor(most / 6) * 4);
  return { cell: 'blob' in cell ? { blob: start } : { text: start }, length };
}

/** As much of a value as a cell of the grid shows, including its first match. */
export function gridExcerptOf(cell: Cell, pattern: RegExp | undefined): Excerpt {
  if (typeof cell === 'object' && cell && 'json' in cell && cell.json.length > cellLength)
    return gridExcerptOf(cell.json, pattern);
  if (typeof cell !== 'string') return excerptOf(cell, cellLength);
  const match = cell.length > cellLength ? pattern?.exec(cell) : undefined;
  if (!match || match.index + match[0].length <= cellLength) return excerptOf(cell, cellLength);
  const start = Math.max(match.index - beforeMatch, 0);
  const rest = `${start > 0 ? '…' : ''}${cell.slice(start).replace(/^\p{Cs}/u, '')}`;
  const part = excerptOf(rest, Math.max(cellLength, beforeMatch + match[0].length + 1));
  return part.length ? { ...part, length: cell.length } : part;
}

export function bytesIn(base64: string): number {
  return (base64.length / 4) * 3 - (/=*$/.exec(base64.slice(-2))?.[0].length ?? 0);
}
