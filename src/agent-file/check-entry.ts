import { own } from '../base/json';
import { t } from '../base/l10n';
import type { Flaw, Path } from '../base/problems';
import { suggestion } from '../base/suggest';
import { legalName } from '../core/loop/request';
import type { ModelSettings, ProviderName } from '../core/ports/model';
import { namesSetBy } from '../data/context-values';
import type { Dialect } from '../data/sql/dialect';
import { parameterFlaws } from './check-sql';
import type { AgentEntry, DeclaredTool, ToolEntry } from './definition';
import { asWarning } from './disabled';
import { withoutAccents } from './names';
import type { ResolvedTools } from './resolve-tools';

/** Places a tool's flaws in the file. What its code declares has no place there, so its entry stands in. */
export function placeToolFlaws({ name, enabled, origin }: DeclaredTool, entry: AgentEntry, flaws: Flaw[]): Flaw[] {
  const base: Path = ['tools', origin.entry];
  const written = entry.tools?.[origin.entry] ?? {};
  return (enabled === false ? flaws.map(asWarning) : flaws).flatMap((flaw): Flaw[] => {
    const key = String(flaw.path[0]);
    if (key === 'tools') return [{ ...flaw, path: [...base, ...flaw.path] }];
    if (key !== 'authorize' && key in (own(written.tools ?? {}, name) ?? {}))
      return [{ ...flaw, path: [...base, 'tools', name, ...flaw.path] }];
    if (!origin.code || key in written) return [{ ...flaw, path: [...base, ...flaw.path] }];
    const message = t`The tool ${name}: ${flaw.message} Or leave it out, with tools: { ${name}: { enabled: false } }.`;
    return flaw.warning ? [] : [{ path: [...base, origin.code.source.kind], message }];
  });
}

/** The rules of an agent file that its JSON Schema cannot state, short of those that need the database. */
export function entryFlaws(entry: AgentEntry, { tools, isComplete }: ResolvedTools, dialect: Dialect): Flaw[] {
  const used = tools.filter((tool) => !tool.origin.code || tool.enabled !== false);
  // A source that has not been started has no tools yet, so what its entry says counts too.
  const unlisted = isComplete ? [] : (entry.tools ?? []).flatMap((each) => [each, ...Object.values(each.tools ?? {})]);
  const contextNames = [...Object.keys(entry.context ?? {}), ...namesSetBy([...tools, ...unlisted])];
  return [
    ...modelFlaws(entry),
    ...programFlaws(entry),
    ...(isComplete ? choiceFlaws(entry, tools) : []),
    ...used.flatMap((tool, index) =>
      placeToolFlaws(tool, entry, [
        ...toolFlaws(tool, used.slice(0, index)),
        ...parameterFlaws(tool, contextNames, dialect),
      ]),
    ),
  ];
}

/** Keys that only some providers have. A guardrail that is silently not applied would be worse than an error. */
const providerKeys: Partial<Record<keyof ModelSettings, ProviderName[]>> = {
  api: ['openai'],
  baseUrl: ['openai', 'anthropic'],
  guardrail: ['bedrock'],
  cache: ['bedrock', 'anthropic'],
  reasoningTokens: ['bedrock', 'anthropic', 'local'],
  reasoningEffort: ['bedrock', 'anthropic', 'openai', 'local'],
};

export const keysInProgramsCode = ['system', 'systemFile', 'tools', 'toolChoice', 'conversationManager', 'context'];

/** These would have no effect on a program, and a rule that is silently not applied is worse than an error. */
function programFlaws(entry: AgentEntry): Flaw[] {
  if (!entry.program) return [];
  const flaws = keysInProgramsCode
    .filter((key) => key in entry)
    .map(
      (key): Flaw => ({
        path: [key],
        onKey: true,
        message: t`A program has its own ${key}, in its code. Remove this key.`,
      }),
    );
  if (typeof entry.database !== 'object' || entry.database.apply !== 'auto') return flaws;
  const message = t`A program's rows are applied only when you ask. Remove database.apply.`;
  return [...flaws, { path: ['database', 'apply'], onKey: true, message }];
}

function modelFlaws({ model }: AgentEntry): Flaw[] {
  if (!model) return [];
  const flaws = Object.entries(providerKeys)
    .filter(([key, providers]) => key in model && !providers.includes(model.provider))
    .map(
      ([key, providers]): Flaw => ({
        path: ['model', key],
        onKey: true,
        message: t`model.${key} is not for the ${model.provider} provider, only for ${providers.join(', ')}. Remove it.`,
      }),
    );
  if (!model.id && ['bedrock', 'anthropic', 'openai'].includes(model.provider)) {
    flaws.push({ path: ['model'], message: t`model.id is required for ${model.provider}. Add the id of a model.` });
  }
  return flaws;
}

function choiceFlaws({ toolChoice }: AgentEntry, tools: ToolEntry[]): Flaw[] {
  const enabled = tools.filter((tool) => tool.enabled !== false).map((tool) => tool.name);
  if (toolChoice === 'required' && enabled.length === 0) {
    return [
      { path: ['toolChoice'], message: t`toolChoice requires a call, but no tool is enabled. Add one, or use auto.` },
    ];
  }
  if (typeof toolChoice !== 'object' || enabled.includes(toolChoice.tool)) return [];
  const hint = t`${suggestion(toolChoice.tool, enabled)} The enabled tools are: ${enabled.join(', ') || t`none`}.`;
  return [
    {
      path: ['toolChoice', 'tool'],
      message: t`toolChoice names "${toolChoice.tool}", which is no enabled tool.${hint}`,
    },
  ];
}

function toolFlaws({ name }: ToolEntry, earlier: ToolEntry[]): Flaw[] {
  const flaws: Flaw[] = [];
  if (!name || legalName(name) !== name) {
    const fixed = legalName(withoutAccents(name)) || 'my_tool';
    const message = t`"${name}" cannot be a tool name: providers accept 1 to 64 ASCII letters, digits, _ and -. Try "${fixed}".`;
    flaws.push({ path: ['name'], message });
  } else if (earlier.some((tool) => tool.name === name)) {
    flaws.push({
      path: ['name'],
      message: t`There is already a tool named "${name}". Rename or remove one of the two.`,
    });
  }
  return flaws;
}
