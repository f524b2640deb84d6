import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseSync, Visitor } from 'rolldown/utils';

export interface Use {
  /** Undefined where the source does not spell it out, so that it cannot be translated. */
  message: string | undefined;
  area: string;
  place: string;
}

/** A part of `src`, or one feature or host. */
function areaOf(file: string): string {
  return file.replace(/^(features|hosts)\/(?=.*\/)/, '').split(/[/.]/)[0] as string;
}

/** Every t`…` and `counted(…)` of one file, whose path starts at `src`. */
export function usesIn(file: string, source: string): Use[] {
  if (!/from '[./]+(base\/)?l10n'/.test(source)) return [];
  const { program, errors } = parseSync(file, source);
  if (errors[0]) throw new Error(`src/${file}: ${errors[0].message}`);
  const uses: Use[] = [];
  const add = (message: string | undefined, offset: number): void => {
    const line = source.slice(0, offset).split('\n').length;
    uses.push({ message, area: areaOf(file), place: `src/${file}:${line}` });
  };
  const imported = new Set<string>();
  new Visitor({
    ImportSpecifier: ({ local }) => void imported.add(local.name),
    TaggedTemplateExpression({ tag, quasi, start }) {
      if (tag.type !== 'Identifier' || tag.name !== 't') return;
      add(quasi.quasis.map(({ value }, index) => (index > 0 ? `{${index - 1}}` : '') + value.cooked).join(''), start);
    },
    CallExpression({ callee, arguments: [, ...nouns], start }) {
      if (callee.type !== 'Identifier' || callee.name !== 'counted' || !imported.has('counted')) return;
      const words = nouns.map((noun) => (noun.type === 'Literal' ? String(noun.value) : undefined));
      if (words.includes(undefined)) return add(undefined, start);
      add(`{0} ${words[0]}`, start);
      add(`{0} ${words[1] ?? `${words[0]}s`}`, start);
    },
  }).visit(program);
  return uses;
}

/** Hovers and completions show the descriptions of the agent file's schema. */
function schemaUses(root: string): Use[] {
  const place = 'resources/agent.schema.json';
  const uses: Use[] = [];
  JSON.parse(readFileSync(join(root, place), 'utf8'), (key, message) => {
    if (key === 'description' && typeof message === 'string') uses.push({ message, area: 'agent-file', place });
    return message;
  });
  return uses;
}

export function allUses(root: string): Use[] {
  return readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => file.replaceAll('\\', '/'))
    .sort()
    .flatMap((file) => usesIn(file, readFileSync(join(root, 'src', file), 'utf8')))
    .concat(schemaUses(root));
}
