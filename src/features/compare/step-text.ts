import { isObject, type Json } from '../../base/json';
import { t } from '../../base/l10n';
import type { Call } from '../../core/log/calls';
import type { Reply } from '../../core/log/events';
import type { Setup } from '../../core/log/setup';
import { shownModelLabel } from '../../core/model-names';

/** Who made a reply: a model, a script or the user, or that it was imported. */
export function madeBy({ author }: Reply, setup: Setup | undefined): string {
  if (author) return author === 'user' ? t`Written by you, not by a model` : t`Imported, not made by a model here`;
  return setup ? shownModelLabel(setup.model) : t`Model`;
}

export function withSortedKeys(record: object | undefined): object | undefined {
  return record && Object.fromEntries(Object.entries(record).sort(([a], [b]) => a.localeCompare(b)));
}

/** Arguments as text that is equal for equal values, whatever the order of their keys. */
export function argumentsText({ input, broken }: Pick<Call, 'input' | 'broken'>): string {
  if (broken) return broken.json;
  return JSON.stringify(input, (_key, value: Json) => (isObject(value) ? withSortedKeys(value) : value));
}

export function callText(call: Pick<Call, 'name' | 'input' | 'broken'>): string {
  return `${call.name} ${argumentsText(call)}`;
}
