import { useState } from 'preact/hooks';
import { remember, remembered } from './host';

const maxEntries = 200;

/** State that is kept for each key while the page is hidden or reloaded. Undefined forgets it. */
export function useRemembered<T>(key: string): [T | undefined, (value: T | undefined) => void] {
  const [, redraw] = useState({});
  const entries = (): [string, T][] => remembered<[string, T][]>('entries', []);
  const set = (value: T | undefined): void => {
    const others = entries().filter(([other]) => other !== key);
    remember('entries', (value === undefined ? others : [...others, [key, value]]).slice(-maxEntries));
    redraw({});
  };
  return [entries().find(([other]) => other === key)?.[1], set];
}
