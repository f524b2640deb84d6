import { basename, resolve } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { realPathOf } from './real-path';

/** What can stand before a path in a longer text: as in `--db=PATH`, `file:PATH` and `sqlite:///PATH`. */
const beforePath = /(^|[\s=:,;'"(]|:\/+)$/;
const afterPath = /^($|[\s?#&,;:'")])/;

/** The text with the copy's path wherever it names the file. Relative paths start from `folder`. */
export function swapPath(text: string, file: string, copy: string, folder: string): string {
  const real = realPathOf(file);
  const isFile = (path: string): boolean => realPathOf(resolve(folder, path)) === real;
  const names = [basename(file), basename(real), encodeURIComponent(basename(file))];
  for (let end = 1; end <= text.length; end++) {
    const name = names.find((each) => text.endsWith(each, end));
    if (!name || !afterPath.test(text.slice(end))) continue;
    // The shortest match is taken, so that the slashes of a URL stay.
    for (let start = end - name.length; start >= 0; start--) {
      const [before, path] = [text.slice(0, start), text.slice(start, end)];
      if (!beforePath.test(before) || !(isFile(path) || isFile(percentDecoded(path)))) continue;
      return before + copy + swapPath(text.slice(end), file, copy, folder);
    }
  }
  return text;
}
