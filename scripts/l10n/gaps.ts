import type { Translations } from '../../src/base/l10n';
import type { Use } from './messages';

export interface Gap {
  kind: 'missing' | 'unused' | 'placeholders' | 'conflict' | 'not-literal';
  area: string;
  message: string;
  place: string;
}

function placeholders(text: string): string {
  return [...new Set(text.match(/\{\d+\}/g))].sort().join();
}

/** The areas are merged into one bundle, so a message that two of them use needs an entry in only one. */
export function findGaps(uses: Use[], areas: Map<string, Translations>): Gap[] {
  const entries = [...areas].flatMap(([area, bundle]) =>
    Object.entries(bundle).map(([message, text]) => ({ area, message, text, place: `${area}.json` })),
  );
  const used = new Set(uses.map(({ message }) => message));
  const known = new Map(entries.filter(({ text }) => text).map((entry) => [entry.message, entry]));
  const gaps = new Map<string, Gap>();
  const add = (gap: Gap): void => void gaps.set(JSON.stringify([gap.kind, gap.area, gap.message]), gap);
  for (const { area, message, place } of uses) {
    if (message === undefined) add({ kind: 'not-literal', area, message: place, place });
    else if (!known.has(message)) add({ kind: 'missing', area, message, place });
  }
  for (const { area, message, text, place } of entries) {
    const other = known.get(message);
    if (!used.has(message)) add({ kind: 'unused', area, message, place });
    if (placeholders(message) !== placeholders(text)) add({ kind: 'placeholders', area, message, place });
    if (other && other.text !== text) {
      for (const each of [area, other.area])
        add({ kind: 'conflict', area: each, message, place: `${place} and ${other.place}` });
    }
  }
  return [...gaps.values()];
}
