import * as v from 'valibot';
import { own, sameJson } from '../../base/json';
import { type Cell, cell } from './rows';

/** What a tool's `sets` gave a context name. A secret is encrypted, and its digest tells it from another. */
export const SetValue = v.union([v.object({ value: cell }), v.object({ sealed: v.string(), digest: v.string() })]);
export type SetValue = v.InferOutput<typeof SetValue>;

/** By context name, each with the step that set it. `ranAt` is that step, or the stop at which its result was held. */
export type SetValues = Record<string, SetValue & { step: string; ranAt: string }>;

/** The context in force at a step. A set value can be a secret by its column, which its name need not show. */
export type ContextValues = Record<string, Cell | { secret: Cell }>;

export function isSameValue(one: SetValue | undefined, other: SetValue | undefined): boolean {
  const identity = (set: SetValue | undefined): unknown => set && ('value' in set ? [set.value] : set.digest);
  return sameJson(identity(one), identity(other));
}

/** Only the values under these names. */
export function valuesNamed<T>(values: Record<string, T>, names: string[]): T[] {
  return names.flatMap((name) => own(values, name) ?? []);
}
