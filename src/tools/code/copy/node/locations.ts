import { resolve } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { pathToFileURL } from 'node:url';
import { askForCopy, report } from './host-link';

/** The path in what a driver is given: a path, or a `file:` address. */
export function pathOf(location: unknown): string {
  const [, inAddress] = /^file:(?:\/\/(?:localhost)?(?:\/(?=[a-z]:))?)?([^?#]*)/i.exec(String(location)) ?? [];
  return inAddress === undefined ? String(location) : percentDecoded(inAddress);
}

/** What a program opens instead. Undefined for a database in memory, and for one that gets no copy. */
export function programLocation(location: unknown): string | undefined {
  // better-sqlite3 takes a whole database as bytes, and node:sqlite a path.
  const isPathBytes = location instanceof Uint8Array && !location.includes(0);
  if (!(typeof location === 'string' || location instanceof URL || isPathBytes)) return undefined;
  const text = isPathBytes ? Buffer.from(location).toString() : String(location);
  if (/^(libsql|https?|wss?):\/\//i.test(text)) {
    report({ kind: 'server', name: `libsql://${URL.canParse(text) ? new URL(text).host : ''}` });
    return undefined;
  }
  const [, query] = /^file:[^?]*(\?[^#]*)/i.exec(text) ?? [];
  const path = pathOf(text);
  if (path === '' || path === ':memory:' || /[?&](mode=memory|vfs=memdb)/.test(query ?? '')) return undefined;
  const copy = askForCopy(resolve(path));
  return copy && query ? pathToFileURL(copy).href + query : copy;
}
