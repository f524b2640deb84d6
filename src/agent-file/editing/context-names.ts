import { isObject, type Json } from '../../base/json';
import { t } from '../../base/l10n';
import type { YamlSource } from '../yaml/yaml-source';
import { valueAt } from './cursor';

/** By context name, a phrase that says which tools set it, in a file that may be half typed. */
export function setNamesIn(source: YamlSource): Map<string, string> {
  const setters = new Map<string, string[]>();
  const note = (tool: Json | undefined, rules: Json): void => {
    if (!isObject(rules) || rules.enabled === false || !isObject(rules.sets)) return;
    for (const name of Object.keys(rules.sets)) setters.set(name, [...(setters.get(name) ?? []), String(tool)]);
  };
  for (const entry of [valueAt(source, ['tools'])].flat().filter(isObject)) {
    note(entry.name ?? entry.module ?? entry.python ?? 'mcp', entry);
    for (const [tool, rules] of Object.entries(isObject(entry.tools) ? entry.tools : {})) note(tool, rules);
  }
  return new Map([...setters].map(([name, tools]) => [name, t`Set by ${tools.join(', ')}.`]));
}
