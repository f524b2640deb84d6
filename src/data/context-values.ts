import { own } from '../base/json';
import { isSecret } from '../base/secret-values';
import type { Secrets } from '../base/secrets';
import type { Cell } from '../core/log/rows';
import type { ContextValues, SetValue } from '../core/log/set-values';
import type { Context, Setup, Tool } from '../core/log/setup';
import type { Sealer } from '../core/ports/store';
import { cellJson, cellText } from './cells';

export const secretMark = '(secret)';

/**
 * The context in force: what tools have set, in place of the agent file's values and those that were given. A secret
 * that was sealed under another key has no value, since the file's could be another user's.
 */
export function contextInForce(base: ContextValues, set: Record<string, SetValue>, sealer: Sealer): ContextValues {
  const opened = Object.entries(set).flatMap(([name, each]): [string, ContextValues[string]][] => {
    if ('value' in each) return [[name, each.value]];
    const text = sealer.unseal(each.sealed);
    return text === undefined ? [] : [[name, { secret: JSON.parse(text) }]];
  });
  return Object.fromEntries([...Object.entries(base).filter(([name]) => !Object.hasOwn(set, name)), ...opened]);
}

/** Values as the log may have them. */
export function sealValues(values: ContextValues, sealer: Sealer): Record<string, SetValue> {
  const stored = (name: string): SetValue => {
    const value = cellIn(values, name);
    const text = JSON.stringify(value);
    return isSecretIn(values, name) ? { sealed: sealer.seal(text), digest: sealer.digest(text) } : { value };
  };
  return Object.fromEntries(Object.keys(values).map((name) => [name, stored(name)]));
}

export function cellIn(context: ContextValues, name: string): Cell {
  const value = own(context, name) ?? null;
  return isMarked(value) ? value.secret : value;
}

export function isSecretIn(context: ContextValues, name: string): boolean {
  const value = own(context, name) ?? null;
  return isMarked(value) || isSecret(name, value);
}

export function noteSecretsIn(secrets: Secrets, context: ContextValues): Secrets {
  const names = Object.keys(context).filter((name) => isSecretIn(context, name));
  return secrets.noteContext(
    Object.fromEntries(names.map((name) => [name, cellText(cellIn(context, name))])),
    () => true,
  );
}

/** For code, and for `--set`'s place. What a number would round, such as a 64-bit id or a decimal, is its text. */
export function plainContext(context: ContextValues): Context {
  const plain = (cell: Cell): Context[string] => {
    if (cell === null || typeof cell !== 'object') return cell;
    return 'real' in cell && /^-?\d{1,15}$/.test(cell.real) ? Number(cell.real) : cellText(cell);
  };
  return Object.fromEntries(Object.keys(context).map((name) => [name, plain(cellIn(context, name))]));
}

export function namesSetBy(tools: Partial<Pick<Tool, 'enabled' | 'sets'>>[]): string[] {
  return [...new Set(tools.flatMap(({ enabled = true, sets = {} }) => (enabled ? Object.keys(sets) : [])))];
}

/** The names that tools can set, each with no value. */
export function unsetValues(setup: Setup | undefined): Context {
  return Object.fromEntries(namesSetBy(setup?.tools ?? []).map((name) => [name, null]));
}

/** As in `$customer = 7`, for each name. */
export function describeSet(set: Record<string, SetValue>): string[] {
  return Object.entries(set).map(([name, each]) => `$${name} = ${'value' in each ? cellJson(each.value) : secretMark}`);
}

function isMarked(value: ContextValues[string]): value is { secret: Cell } {
  return typeof value === 'object' && value !== null && 'secret' in value;
}
