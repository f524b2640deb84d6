import type { JsonObject } from '../../../base/json';
import { stringIn, textsIn } from '../shared/fields';
import { roleOf } from './request';

/**
 * The items, with those of Spotter's replies in a form that the service accepts. It refuses an id that it did not give,
 * and ties stored reasoning by id to the item that followed it.
 */
export function acceptedItems(
  items: JsonObject[],
  isOurs: (item: JsonObject) => boolean,
  isStored: boolean,
): JsonObject[] {
  let lostReasoning = false;
  return items.flatMap((item, at): JsonObject[] => {
    if (roleOf(item) === 'user') lostReasoning = false;
    if (!isOurs(item)) return [item];
    const { id: _, ...rest } = item;
    const { type, role, content, phase } = item;
    if (type === 'reasoning') {
      const next = items[at + 1];
      const standsAlone = !isStored && item.encrypted_content && next && roleOf(next) === 'assistant';
      lostReasoning ||= !standsAlone;
      return standsAlone ? [item] : [];
    }
    if (role) return [{ role, content: textsIn(content).join(''), ...(phase ? { phase } : {}) }];
    if (item.call_id) return [rest];
    // A tool that the service ran cannot go without its id, nor with its id and without its reasoning.
    return lostReasoning && stringIn(type).endsWith('_call') ? [] : [item];
  });
}
