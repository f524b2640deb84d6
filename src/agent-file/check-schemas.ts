import { type Json, type JsonObject, nestsDeeperThan, own } from '../base/json';
import { t } from '../base/l10n';
import type { Flaw, SchemaFlaw, Schemas } from '../base/problems';
import { placeToolFlaws } from './check-entry';
import type { AgentEntry, DeclaredTool } from './definition';
import type { ResolvedTools } from './resolve-tools';

const maxDepth = 200;
const keys = ['input', 'output'] as const;

/** In JSON Schema, `true` allows any value, as `{}` does. The rest of Spotter knows only the latter. */
export function replaceTrueSchemas({ tools = [] }: AgentEntry): void {
  const holders: { input?: Json; output?: Json }[] = tools.flatMap((tool) => [
    tool,
    ...Object.values(tool.tools ?? {}),
  ]);
  for (const holder of holders) for (const key of keys) if (holder[key] === true) holder[key] = {};
}

/** Reviews each tool's schemas. One that cannot work turns its tool off, and the other tools run. */
export async function withSchemasChecked(
  resolved: ResolvedTools,
  entry: AgentEntry,
  schemas: Schemas,
): Promise<ResolvedTools> {
  const isTooDeep = (schema: JsonObject | undefined): boolean => nestsDeeperThan(schema, maxDepth);
  const declared = resolved.tools
    .filter((tool) => !tool.origin.code || tool.enabled !== false)
    .flatMap((tool) => keys.flatMap((key) => (tool[key] ? { tool, key, schema: tool[key] } : [])));
  const reviews = await schemas.review(
    declared.map(({ key, schema }) => ({ schema: isTooDeep(schema) ? {} : schema, isInput: key === 'input' })),
  );
  const unusable = new Set<DeclaredTool>();
  const flaws = declared.flatMap(({ tool, key, schema }, index) => {
    const found: SchemaFlaw[] = isTooDeep(schema)
      ? [{ kind: 'unusable', path: [], message: t`The schema is over ${maxDepth} levels deep.` }]
      : (reviews[index] ?? []);
    if (found.some(costsTheTool)) unusable.add(tool);
    const written = entry.tools?.[tool.origin.entry] ?? {};
    const isWritten = !tool.origin.code || key in written || key in (own(written.tools ?? {}, tool.name) ?? {});
    if (!isWritten) return foreignFlaws(tool, key, found);
    return placeToolFlaws(
      tool,
      entry,
      found.map((flaw) => writtenFlaw(tool, key, flaw)),
    );
  });
  const tools = resolved.tools.map((tool): DeclaredTool => {
    if (!unusable.has(tool)) return tool;
    const dropped = keys.filter((key) => isTooDeep(tool[key])).map((key) => [key, {}]);
    return { ...tool, ...Object.fromEntries(dropped), enabled: false, unusable: true };
  });
  return { ...resolved, tools, flaws: [...resolved.flaws, ...flaws] };
}

function costsTheTool({ kind }: SchemaFlaw): boolean {
  return kind === 'unusable' || kind === 'unmeetable';
}

function writtenFlaw({ name, enabled }: DeclaredTool, key: string, flaw: SchemaFlaw): Flaw {
  const placed = { ...flaw, path: [key, ...flaw.path], warning: flaw.kind !== 'unusable' };
  if (!costsTheTool(flaw) || enabled === false) return placed;
  return {
    ...placed,
    code: 'leftOut',
    message: t`${flaw.message} The tool ${name} is left out until you correct this.`,
  };
}

/** The user may be unable to edit what code or a server declares, so its flaws are one warning at its entry. */
function foreignFlaws({ name, origin }: DeclaredTool, key: string, found: SchemaFlaw[]): Flaw[] {
  const told = found.filter(({ kind }) => kind !== 'ignored');
  if (told.length === 0) return [];
  const reasons = told
    .slice(0, 3)
    .map(({ message }) => message)
    .join(' ');
  const at = { path: ['tools', origin.entry, origin.code?.source.kind ?? ''], warning: true };
  if (!told.some(costsTheTool)) {
    const message = t`Some calls to ${name} may fail, because of its ${key} schema. ${reasons} Tell the tool's author.`;
    return [{ ...at, message }];
  }
  const remedy = key === 'output' ? 'output: {}' : 'enabled: false';
  const message = t`The tool ${name} is left out, because of its ${key} schema. ${reasons} Tell the tool's author, or write tools: { ${name}: { ${remedy} } }.`;
  return [{ ...at, message, code: 'leftOut' }];
}
