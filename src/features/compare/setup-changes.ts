import { isObject, sameJson } from '../../base/json';
import { t } from '../../base/l10n';
import { type DiffLine, diffLineText, diffTexts } from '../../base/text-diff';
import type { Setup } from '../../core/log/setup';
import { withSortedKeys } from './step-text';

export interface SetupChange {
  part: 'prompt' | 'model' | 'limits' | 'context' | 'settings' | 'tool' | 'toolOrder';
  tool?: string;
  title: string;
  lines: DiffLine[];
}

/** A logged setup, or as much of one as is to be compared. */
export type SetupParts = Partial<Omit<Setup, 'tools'>> & { tools: { name: string }[] };

/** What differs between two setups, part by part, each as a diff of text that reads like the agent file. */
export function setupChanges(first: SetupParts, second: SetupParts): SetupChange[] {
  const change = (part: SetupChange['part'], title: string, of: (setup: SetupParts) => unknown): SetupChange[] => {
    const [one, other] = [of(first), of(second)];
    const lines = sameJson(one, other) ? [] : diffTexts(yamlLike(one), yamlLike(other));
    return lines.length > 0 ? [{ part, title, lines }] : [];
  };
  const namesIn = ({ tools }: SetupParts): string[] => tools.map(({ name }) => name);
  const [oldNames, newNames] = [new Set(namesIn(first)), new Set(namesIn(second))];
  const toolTitle = (name: string): string =>
    !oldNames.has(name) ? t`Tool ${name}, added` : newNames.has(name) ? t`Tool ${name}` : t`Tool ${name}, removed`;
  return [
    ...change('prompt', t`Prompt`, ({ system }) => system),
    ...change('model', t`Model`, ({ model }) => withSortedKeys(model)),
    ...change('limits', t`Limits`, ({ limits }) => withSortedKeys(limits)),
    ...change('context', t`Context values`, ({ context, given = [] }) =>
      withSortedKeys(
        context || given.length > 0
          ? { ...Object.fromEntries(given.map((name) => [name, '(not stored)'])), ...context }
          : undefined,
      ),
    ),
    ...change(
      'settings',
      t`Other settings`,
      ({
        system: _s,
        model: _m,
        limits: _l,
        tools: _t,
        context: _c,
        given: _g,
        replaced: _r,
        secrets: _d,
        chosen: _h,
        ...rest
      }) => withSortedKeys(rest),
    ),
    ...[...new Set([...oldNames, ...newNames])].flatMap((tool) =>
      change('tool', toolTitle(tool), ({ tools }) => tools.find(({ name }) => name === tool)).map((found) => ({
        ...found,
        tool,
      })),
    ),
    ...change('toolOrder', t`Order of the tools`, (setup) =>
      namesIn(setup).filter((name) => oldNames.has(name) && newNames.has(name)),
    ),
  ];
}

/** A change as `--json` gives it. */
export function reportedChange({ part, tool, lines }: SetupChange): { part: string; tool?: string; diff: string } {
  return { part, tool, diff: lines.map(diffLineText).join('\n') };
}

/** In the manner of YAML, with long texts as their own lines, so that a diff falls on what was edited. */
function yamlLike(value: unknown): string {
  if (value === undefined) return '';
  if (typeof value === 'string') return value;
  const entries = Array.isArray(value)
    ? value.map((item): [string, unknown] => ['-', item])
    : isObject(value)
      ? Object.entries(value).map(([key, item]): [string, unknown] => [`${key}:`, item])
      : [];
  if (entries.length === 0) return JSON.stringify(value);
  return entries
    .filter(([, item]) => item !== undefined)
    .map(([label, item]) => {
      const isAmbiguous = typeof item === 'string' && /^(|true|false|null|-?[\d.]+|\[\]|\{\})$/.test(item);
      const text = isAmbiguous ? JSON.stringify(item) : yamlLike(item);
      const isNested = typeof item === 'object' && item !== null && Object.keys(item).length > 0;
      if (label === '-') return `- ${text.replaceAll('\n', '\n  ')}`;
      return isNested || text.includes('\n') ? `${label}\n  ${text.replaceAll('\n', '\n  ')}` : `${label} ${text}`;
    })
    .join('\n');
}
