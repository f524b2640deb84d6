import { basename, relative, sep } from 'node:path';
import { type Agent, specOf, type Tool } from '../../core/agent';
import { UserError } from '../../core/errors';
import type { JsonObject } from '../../core/json';
import { t } from '../../core/l10n';
import type { ModelSettings, Provider, ProviderName, ToolChoice } from '../../core/model';
import { withChoice } from '../../core/model-names';
import { type OwnCode, readOwnCode } from './own-code';
import { Fields, type Language } from './source-text';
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
  /** By their entries under `tools`. */
  servers: Map<number, Fields>;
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
  const model = setup.model.provider === 'openai' ? setup.model : withChoice(setup.model, { provider: 'bedrock' });
  const messages = [{ role: 'user' as const, content: [{ text: '?' }] }];
  // Asking the provider keeps the project's requests the same as Spotter's.
  const wire = providers[model.provider].wire({
    // Strands is set up for chat completions.
    model: { ...model, ...(model.provider === 'openai' && { api: 'chat' }) },
    messages,
    tools: enabled.map(specOf),
    toolChoice,
  });
  const request = wire as BedrockRequest;
  const choice = model.provider === 'openai' ? forcedChoice(toolChoice) : request.toolConfig?.toolChoice;
  const specs = (request.toolConfig?.tools ?? []).flatMap(({ toolSpec }) => toolSpec ?? []);

  const variables = new Variables();
  const servers = new Map<number, Fields>();
  const files: string[] = [];
  for (const { name } of tools) {
    const { entry = 0, code } = origins.get(name) ?? {};
    if (code && code.source.kind !== 'mcp') files.push(code.source.file);
    if (code?.source.kind !== 'mcp' || servers.has(entry)) continue;
    const server = variables.forServer(code.source.server, entry);
    const home = 'command' in server ? relative(folder, code.source.folder).replaceAll(sep, '/') || '.' : undefined;
    servers.set(entry, new Fields(language === 'python' ? 'McpServer' : 'new McpServer', { ...server, folder: home }));
  }
  const databaseName = agent.database && basename(agent.database.path);
  return {
    language,
    agent,
    model,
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
    servers,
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
