import type { TurnStory } from './story';

const blockSize = 20;

/** Turns that are not drawn. Selecting `key` brings the nearest of them in. */
export interface Gap {
  count: number;
  key: string;
  side: 'earlier' | 'later';
}

export interface ShownTurn {
  turn: TurnStory;
  /** From 1. */
  number: number;
  /** What is left out just before it. */
  gap?: Gap;
}

/** The turns around the selection, and the last. The window moves a block at a time, so it is still while one reads. */
export function turnWindow(turns: TurnStory[], selected: string | undefined): ShownTurn[] {
  const source = selected?.split('.')[0];
  const found = source
    ? turns.findIndex(({ key, items }) => key === source || items.some((item) => item.key === source))
    : -1;
  const last = turns.length - 1;
  const block = Math.floor((found < 0 ? last : found) / blockSize);
  const [from, to] = [Math.max(block - 1, 0) * blockSize, (block + 2) * blockSize];
  const gapOf = (count: number, nearest: number, side: Gap['side']): Gap | undefined =>
    count > 0 ? { count, side, key: turns[nearest]?.key ?? '' } : undefined;
  const shown = turns.slice(from, to).map(
    (turn, index): ShownTurn => ({
      turn,
      number: from + index + 1,
      gap: index === 0 ? gapOf(from, from - 1, 'earlier') : undefined,
    }),
  );
  const end = turns[last];
  return end && last >= to ? [...shown, { turn: end, number: last + 1, gap: gapOf(last - to, to, 'later') }] : shown;
}
