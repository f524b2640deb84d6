/** Values that the model cannot set: those that the application gives, and those that a tool takes from its result. */
import { isDeepStrictEqual } from 'node:util';
import type { Rows, Value } from '../db.ts';
import type { Call, Context } from './checks.ts';
import { isSecret } from './hiding.ts';
import { toText } from './results.ts';

/** A value from a result, which later SQL gets with its type and every digit. */
export class Taken {
  readonly value: Value;
  readonly isSecret: boolean;

  constructor(value: Value, isSecret: boolean) {
    this.value = value;
    this.isSecret = isSecret;
  }

  toString(): string {
    return toText(this.value);
  }
}

/** Puts the values of `sets` in the call's own context, and returns the columns that held secrets. */
export function take({ sets = {}, secret = [], context }: Call, { columns, values, more }: Rows): string[] {
  return Object.entries(values.length > 0 ? sets : {}).flatMap(([name, column]) => {
    if (!columns.includes(column)) throw new Error(`The result has no "${column}" to set "${name}" from.`);
    const [value, ...others] = values.map((row) => row[columns.indexOf(column)]);
    if (more || others.some((other) => !isDeepStrictEqual(other, value)))
      throw new Error(`It found several rows, and must find just one to set "${name}". Ask for what tells them apart.`);
    const names = /key$|^clave/i.test(column) ? [name, column] : [name];
    const isHidden = secret.includes(column) || names.some((each) => isSecret(each, toText(value)));
    const taken = value === null || value === '' ? null : new Taken(value, isHidden);
    context[name] = taken;
    return taken?.isSecret ? column : [];
  });
}

/** `needs` has, for each name that the tool uses, the tools that can set it. */
export function requireValues({ name: tool, context }: Call, needs: Record<string, string[]> = {}): void {
  const missing = Object.keys(needs).filter((name) => (context[name] ?? '') === '');
  const unsettable = missing.filter((name) => needs[name].length === 0).join('", "');
  if (unsettable) throw new Error(`The application must supply "${unsettable}". You cannot set it. Tell the user.`);
  if (missing.length === 0) return;
  const calls = [...new Set(missing.map((name) => needs[name].join(' or ')))].join(', and ');
  throw new Error(
    `${tool} needs "${missing.join('", "')}", and there is no value yet. Call ${calls} first, with what the user tells you.`,
  );
}

/** What a number would round, such as a 64-bit id or a decimal, is its text. */
export function forCode({ context }: Call): Context {
  const plain = (each: Call['context'][string]): Context[string] => {
    if (!(each instanceof Taken)) return each;
    const { value } = each;
    if (typeof value !== 'object' && typeof value !== 'bigint') return value;
    return /^-?\d+$/.test(`${each}`) && Number.isSafeInteger(Number(`${each}`)) ? Number(`${each}`) : `${each}`;
  };
  return Object.fromEntries(Object.entries(context).map(([name, each]) => [name, plain(each)]));
}
