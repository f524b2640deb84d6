import { basename } from 'node:path';
import { UserError } from '../../../base/errors';
import type { JsonObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import { type Agent, specOf, type Tool } from '../../../core/agent';
import { withChoice } from '../../../core/model-names';
import type { ModelSettings, Provider, ProviderName, ToolChoice } from '../../../core/ports/model';
import { type Entry, planEntry } from './entries';
import type { Language } from './files/source-text';
import { type OwnCode, readOwnCode } from './own-code';
import { Variables } from './variables';

/** The parts of a Converse request that depend on the model's family. */
interface BedrockRequest {
  inferenceConfig?: Pick<ModelSettings, 'maxTokens' | 'temperature' | 'topP' | 'stopSequences'>;
  additionalModelRequestFields?: JsonObject;
  toolConfig?: { tools: { toolSpec?: { name: string; inputSchema: { json: JsonObject } } }[]; toolChoice?: JsonObject };
}

const openAiSettings = ['temperature', 'top_p', 'max_tokens', 'max_completion_tokens', 'stop', 'reasoning_effort'];

/** What goes into a project, in either language. */
export interface Plan {
  language: Language;
  agent: Agent;
  model: ModelSettings;
  /** The project cannot call the agent's own model. `model` holds the settings for one that the user may name. */
  lacksModel: boolean;
  /** For `openai`: Spotter was given an address, so the project must not fall back on OpenAI's. */
  needsAddress: boolean;
  /** For `openai`: Spotter calls the Responses API. */
  usesResponses: boolean;
  inference: NonNullable<BedrockRequest['inferenceConfig']>;
  extraRequestFields?: JsonObject;
  /** For `openai`: the settings, by the names that its server takes. */
  openAiParameters: JsonObject;
  /** What a turn's first request forces, where the model can be forced. */
  firstChoice?: JsonObject;
  tools: Tool[];
  /** Code in the other language. */
  leftOut: Tool[];
  /** Each tool's schema, as the model is sent it. */
  offered: Map<string, JsonObject>;
  databaseFile?: string;
  ownCode: OwnCode;
  /** Those with code, by their indexes under `tools`. */
  entries: Map<number, Entry>;
  variables: Variables;
  contextVariables: Map<string, string | undefined>;
}

/** `folder` is where the project will be. */
export async function planProject(
  agent: Agent,
  language: Language,
  folder: string,
  providers: Record<ProviderName, Provider>,
): Promise<Plan> {
  const { setup, origins } = agent;
  const foreign = language === 'python' ? 'module' : 'python';
  const tools = setup.tools.filter(({ kind }) => kind !== foreign);
  requireDistinctNames(tools);
  const { toolChoice } = setup;
  const enabled = tools.filter((tool) => tool.enabled);
  if (typeof toolChoice === 'object' && !enabled.some(({ name }) => name === toolChoice.tool)) {
    throw new UserError(
      t`toolChoice forces ${toolChoice.tool}, which is written in the other language. Export to that language, or remove toolChoice.`,
    );
  }
  const isOpenAi = setup.model.provider === 'openai';
  const lacksModel = !isOpenAi && setup.model.provider !== 'bedrock';
  const model = lacksModel
    ? withChoice({ ...setup.model, reasoningEffort: undefined }, { provider: 'bedrock' })
    : setup.model;
  const messages = [{ role: 'user' as const, content: [{ text: '?' }] }];
  // Asking the provider keeps the project's requests the same as Spotter's.
  const wire = providers[model.provider].wire({
    // Strands is set up for chat completions.
    model: { ...model, ...(isOpenAi && { api: 'chat' }) },
    messages,
    tools: enabled.map(specOf),
    toolChoice,
  });
  const request = wire as BedrockRequest;
  const choice = isOpenAi ? forcedChoice(toolChoice) : request.toolConfig?.toolChoice;
  const specs = (request.toolConfig?.tools ?? []).flatMap(({ toolSpec }) => toolSpec ?? []);

  const variables = new Variables();
  const entries = new Map<number, Entry>();
  const files: string[] = [];
  for (const { name } of tools) {
    const { entry = 0, code } = origins.get(name) ?? {};
    if (code && code.source.kind !== 'mcp') files.push(code.source.file);
    if (code && !entries.has(entry)) entries.set(entry, await planEntry(code.source, entry, folder, variables));
  }
  const databaseName = agent.database && basename(agent.database.path);
  return {
    language,
    agent,
    model,
    lacksModel,
    needsAddress: isOpenAi && Boolean(model.baseUrl || process.env.OPENAI_BASE_URL?.trim()),
    usesResponses: isOpenAi && 'input' in providers.openai.wire({ model, messages, tools: [], toolChoice: 'auto' }),
    inference: request.inferenceConfig ?? {},
    extraRequestFields: request.additionalModelRequestFields,
    openAiParameters: Object.fromEntries(Object.entries(wire).filter(([key]) => openAiSettings.includes(key))),
    firstChoice: choice && !('auto' in choice) && enabled.length > 0 ? choice : undefined,
    tools,
    leftOut: setup.tools.filter(({ kind }) => kind === foreign),
    offered: new Map(specs.map(({ name, inputSchema }) => [name, inputSchema.json])),
    // With such an ending, it cannot take the name of another file in the project.
    databaseFile: databaseName?.replace(/(?<!\.(db3?|sqlite3?))$/i, '.db'),
    ownCode: await readOwnCode(files, language),
    entries,
    variables,
    contextVariables: new Map(
      Object.entries(agent.context).map(([name, value]) => [name, variables.forContext(name, value)]),
    ),
  };
}

function forcedChoice(choice: ToolChoice): JsonObject | undefined {
  if (typeof choice === 'object') return { tool: { name: choice.tool } };
  return choice === 'required' ? { any: {} } : undefined;
}

function requireDistinctNames(tools: Tool[]): void {
  const seen = new Map<string, string>();
  for (const { name } of tools.filter((tool) => tool.enabled)) {
    const other = seen.get(name.replaceAll('-', '_'));
    if (other) throw new UserError(t`Strands takes ${other} and ${name} for the same name. Rename one of them.`);
    seen.set(name.replaceAll('-', '_'), name);
  }
}
