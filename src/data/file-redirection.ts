import { swapPath } from '../base/files/swap-path';
import type { Redirection } from '../core/ports/redirection';

/** Puts the copy's path in place of the file's. A relative path is taken from `folder`. */
export function fileRedirection(path: string | undefined, copy: string, folder: string): Redirection {
  const swap = (text: string): string => (path ? swapPath(text, path, copy, folder) : text);
  return {
    address: copy,
    variables: {},
    secrets: [],
    isNamedIn: (text) => copy !== '' && text.includes(copy),
    argument: swap,
    environment: (given) => Object.fromEntries(Object.entries(given).map(([name, text]) => [name, swap(text)])),
  };
}
