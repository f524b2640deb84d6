import { closest, distance } from 'fastest-levenshtein';

/** ` Did you mean "x"?` when one candidate is a likely slip of the word, else nothing. */
export function didYouMean(word: string, candidates: readonly string[]): string {
  if (candidates.length === 0 || word.length > 200) return '';
  const fold = (text: string): string => text.toLowerCase().replace(/[_\-\s]/g, '');
  const folded = candidates.map(fold);
  const best = closest(fold(word), folded);
  const isNear = distance(fold(word), best) <= Math.max(word.length < 4 ? 1 : 2, Math.floor(word.length / 3));
  const index = isNear
    ? folded.indexOf(best)
    : folded.findIndex((name) => word.length > 1 && (name.startsWith(fold(word)) || name.endsWith(fold(word))));
  return index < 0 ? '' : ` Did you mean "${candidates[index]}"?`;
}
