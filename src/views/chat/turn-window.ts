import type { Turn } from '../../core/log/turns';

const blockSize = 15;

/** Turns that are not drawn, by the keys of the first and the last. One at the very start has no `first`. */
export interface Gap {
  count: number;
  first?: string;
  last: string;
}

interface ShownTurn {
  turn: Turn;
  /** From 1. */
  number: number;
  /** What is left out just before it. */
  gap?: Gap;
}

/** The last turns, and those around these places. It moves by whole blocks, so that scrolling rarely shifts it. */
export function turnWindow(turns: Turn[], places: (string | undefined)[]): ShownTurn[] {
  const indexOf = (place: string): number => {
    const [source] = place.split('.');
    return turns.findIndex(({ key, items }) => key === source || items.some((item) => item.key === source));
  };
  const centres = [turns.length - 1, ...places.flatMap((place) => (place ? indexOf(place) : []))];
  const blocks = centres.filter((index) => index >= 0).map((index) => Math.floor(index / blockSize));
  const shown: ShownTurn[] = [];
  for (const [index, turn] of turns.entries()) {
    if (!blocks.some((block) => Math.abs(block - Math.floor(index / blockSize)) <= 1)) continue;
    const from = shown.at(-1)?.number ?? 0;
    const last = index > from ? turns[index - 1]?.key : undefined;
    const gap = last ? { count: index - from, first: from > 0 ? turns[from]?.key : undefined, last } : undefined;
    shown.push({ turn, number: index + 1, gap });
  }
  return shown;
}
