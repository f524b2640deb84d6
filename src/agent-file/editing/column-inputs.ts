import { legalName } from '../../core/loop/request';
import type { TableInfo } from '../../core/ports/table-info';
import { dialectOf } from '../../data/dialects';
import { withoutAccents } from '../names';

export type Column = TableInfo['columns'][number];

/** A name in ASCII snake case, or the fallback when it has no such letters. */
export function snakeCase(name: string, fallback: string): string {
  const parts = withoutAccents(name)
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .match(/[a-z\d]+/gi);
  return parts?.join('_').toLowerCase() ?? fallback;
}

/** A legal name for a tool or an argument, numbered if it is taken. It is taken from then on. */
export function reserveName(wanted: string, taken: Set<string>): string {
  let name = legalName(wanted);
  for (let number = 2; taken.has(name); number++) name = `${legalName(wanted).slice(0, 60)}_${number}`;
  taken.add(name);
  return name;
}

export function jsonTypeOf({ type }: Column, dialect = dialectOf(undefined)): string | string[] | undefined {
  return dialect.jsonTypeOf(type);
}
