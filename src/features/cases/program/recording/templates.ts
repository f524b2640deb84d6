/*
 * A program's recorded texts are templates. Besides the masks of every recording, they can have `{{secret}}`, and
 * `{{new1}}`, `{{new2}}` and so on for the ids that each run makes anew.
 */
import { fits } from '../../masks';

/** By mask, the id that it stands for in one run. */
export type NewIds = Map<string, string>;

export const secretMask = '{{secret}}';
const anyMask = /(\{\{(?:date|time|value|any|secret|new\d+)\}\})/;
const idMask = /\{\{new\d+\}\}/g;
const longestValue = 2000;

export function idMaskOf(number: number): string {
  return `{{new${number}}}`;
}

export function idMasksIn(text: string): string[] {
  return text.match(idMask) ?? [];
}

export function withIds(text: string, ids: NewIds): string {
  return text.replace(idMask, (mask) => ids.get(mask) ?? mask);
}

/** A text with another's id masks in the place of its own. Rows that are sorted by a new id come in any order. */
export function numberedLike(other: string, text: string): string {
  const masks = idMasksIn(other);
  return text.replace(idMask, (mask) => masks.shift() ?? mask);
}

interface Match {
  mask: string;
  value: string;
  earlier?: Match;
}

/** The ids that a text has where its template has their masks. Undefined when the text does not fit the template. */
export function matchTemplate(text: string, template: string): NewIds | undefined {
  if (text === template) return new Map();
  const [opening = '', ...rest] = template.split(anyMask);
  if (!text.startsWith(opening)) return undefined;
  // By how much of the text it covers, each way of matching the template so far.
  let ways = new Map<number, Match | undefined>([[opening.length, undefined]]);
  for (let at = 0; at < rest.length; at += 2) {
    const [mask = '', following = ''] = rest.slice(at, at + 2);
    const next: typeof ways = new Map();
    for (const [from, earlier] of ways) {
      for (const to of endsOf(mask, text, from, following))
        next.set(to + following.length, { mask, value: text.slice(from, to), earlier });
      if (mask === '{{any}}') break;
    }
    ways = new Map([...next].sort(([one], [other]) => one - other));
  }
  if (!ways.has(text.length)) return undefined;
  const ids: NewIds = new Map();
  for (let each = ways.get(text.length); each; each = each.earlier)
    if (idMasksIn(each.mask).length > 0) ids.set(each.mask, each.value);
  return ids;
}

/** Where a mask's value can end, with these words after it. */
function endsOf(mask: string, text: string, from: number, following: string): number[] {
  const last = Math.min(text.length, mask === '{{any}}' ? text.length : from + longestValue);
  const ends: number[] = [];
  for (let to = from; to <= last; to++)
    if (text.startsWith(following, to) && fitsMask(mask, text.slice(from, to))) ends.push(to);
  return ends;
}

function fitsMask(mask: string, value: string): boolean {
  if (mask === '{{any}}' || mask === value) return true;
  if (mask === secretMask) return /^\S*$/.test(value);
  if (mask === '{{time}}') return fits(`2000-01-01 ${value}`, `2000-01-01 ${mask}`);
  return idMasksIn(mask).length > 0 ? /^[\w-]+$/.test(value) : !/\s.*\s/s.test(value) && fits(value, mask);
}
