/** One line of at most `length` characters. */
export function summarize(text: string, length: number): string {
  const characters = [
    ...text
      .trim()
      .slice(0, length * 8)
      .replace(/\s+/g, ' '),
  ];
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : characters.join('');
}

/** Short facts on one line, without those that are absent. */
export function joinFacts(facts: (string | false | undefined)[]): string {
  return facts.filter(Boolean).join(' · ');
}

/** In English. `counted` in l10n.ts is the translated one. */
export function countedInEnglish(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}

export function formatDuration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** In decimal units, as downloads are. */
export function formatBytes(bytes: number): string {
  if (bytes >= 999.5e6) return `${(bytes / 1e9).toFixed(1)} GB`;
  if (bytes > 999e3) return `${Number((bytes / 1e6).toFixed(bytes < 10e6 ? 1 : 0))} MB`;
  return `${Math.ceil(bytes / 1e3)} kB`;
}

/** Swedish writes 2026-03-01 18:05, which reads alike in every language. */
export function localTime(at: string | undefined): string {
  return new Date(at ?? 0).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });
}

/** A pattern that matches just this text. `RegExp.escape` needs Node 24. */
export function escapeRegExp(text: string): string {
  return text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
}
