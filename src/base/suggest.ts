import { closest, distance } from 'fastest-levenshtein';
import { inEnglish, t } from './l10n';

/** ` Did you mean "x"?` when one candidate is a likely slip of the word, else nothing. */
export function suggestion(word: string, candidates: readonly string[]): string {
  if (candidates.length === 0 || word.length > 200) return '';
  const fold = (text: string): string => text.toLowerCase().replace(/[_\-\s]/g, '');
  const folded = candidates.map(fold);
  const best = closest(fold(word), folded);
  const isNear = distance(fold(word), best) <= Math.max(word.length < 4 ? 1 : 2, Math.floor(word.length / 3));
  const index = isNear
    ? folded.indexOf(best)
    : folded.findIndex((name) => word.length > 1 && (name.startsWith(fold(word)) || name.endsWith(fold(word))));
  return index < 0 ? '' : ` ${t`Did you mean "${candidates[index] ?? ''}"?`}`;
}

/** The suggestion for a model, or for the command line. */
export function suggestionInEnglish(word: string, candidates: readonly string[]): string {
  return inEnglish(() => suggestion(word, candidates));
}
