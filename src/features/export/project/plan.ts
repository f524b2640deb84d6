import { basename } from 'node:path';
import { UserError } from '../../../base/errors';
import type { JsonObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { Controller } from '../../../conversation/controller';
import type { Agent } from '../../../core/agent';
import type { DataState } from '../../../core/log/data-state';
import { specOf, type Tool } from '../../../core/log/setup';
import { withChoice } from '../../../core/model-names';
import type { ModelSettings, ToolChoice } from '../../../core/ports/model';
import { type Entry, planEntry } from './entries';
import type { Language } from './files/source-text';
import { type OwnCode, readOwnCode } from './own-code';
import { planServer, type ServerPlan } from './server-plan';
import { standInFiles } from './stand-ins';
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
  /** For `openai`: the agent has an address of its own, so the project must not call OpenAI's. */
  needsAddress: boolean;
  /** For `openai`: Spotter calls the Responses API. */
  usesResponses: boolean;
  inference: NonNullable<BedrockRequest['inferenceConfig']>;
  extraRequestFields?: JsonObject;
  /** For `openai`: the settings, by the names that its server takes. */
  openAiParameters: JsonObject;
  /** What a turn's first request forces, where the model can be forced. */
  firstChoice?: JsonObject;
  /** Those that are enabled, except code in the other language and a framework's tools. */
  tools: Tool[];
  /** Each tool's schema, as the model is sent it. */
  offeredSchemas: Map<string, JsonObject>;
  /** A SQLite file, or a server's data as a script. */
  databaseFile?: string;
  /** Present when the database is PostgreSQL. */
  postgres?: ServerPlan;
  /** What `schema` and `query` go by. */
  catalogFiles: Record<string, string>;
  ownCode: OwnCode;
  /** The entries that have code or a server, by their indexes under `tools`. */
  entries: Map<number, Entry>;
  variables: Variables;
}

/** `folder` is where the project will be. */
export async function planProject(
  agent: Agent,
  language: Language,
  folder: string,
  data: DataState,
  controller: Pick<Controller, 'wire' | 'data'>,
): Promise<Plan> {
  const { setup, origins } = agent;
  const otherLanguage = language === 'python' ? 'module' : 'python';
  const tools = setup.tools.filter(
    ({ name, kind, enabled }) => enabled && kind !== otherLanguage && !frameworkOf(agent, name),
  );
  requireDistinctNames(tools);
  const { toolChoice } = setup;
  if (typeof toolChoice === 'object' && !tools.some(({ name }) => name === toolChoice.tool)) {
    const framework = frameworkOf(agent, toolChoice.tool);
    if (framework) {
      throw new UserError(
        t`toolChoice forces ${toolChoice.tool}, and a project cannot carry ${framework} tools. Remove toolChoice.`,
      );
    }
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
  // The settings are read from a sample request, so that the project sends what Spotter would.
  const wire = controller.wire({
    // Strands is set up for chat completions.
    model: { ...model, ...(isOpenAi && { api: 'chat' }) },
    messages,
    tools: tools.map(specOf),
    toolChoice,
  });
  const request = wire as BedrockRequest;
  const choice = isOpenAi ? forcedChoice(toolChoice) : request.toolConfig?.toolChoice;
  const specs = (request.toolConfig?.tools ?? []).flatMap(({ toolSpec }) => toolSpec ?? []);

  const postgres = await planServer(agent, tools, data, controller.data);
  const variables = new Variables();
  const entries = new Map<number, Entry>();
  const files: string[] = [];
  for (const { name } of tools) {
    const { entry = 0, code } = origins.get(name) ?? {};
    if (code && code.source.kind !== 'mcp') files.push(code.source.file);
    if (code && !entries.has(entry))
      entries.set(entry, await planEntry(code.source, entry, folder, variables, postgres));
  }
  for (const [name, value] of Object.entries(agent.context)) variables.forContext(name, value);
  const databaseName = agent.database?.path && basename(agent.database.path);
  return {
    language,
    agent,
    model,
    lacksModel,
    needsAddress: isOpenAi && Boolean(model.baseUrl || process.env.OPENAI_BASE_URL?.trim()),
    usesResponses: isOpenAi && 'input' in controller.wire({ model, messages, tools: [], toolChoice: 'auto' }),
    inference: request.inferenceConfig ?? {},
    extraRequestFields: request.additionalModelRequestFields,
    openAiParameters: Object.fromEntries(Object.entries(wire).filter(([key]) => openAiSettings.includes(key))),
    firstChoice: choice && !('auto' in choice) && tools.length > 0 ? choice : undefined,
    tools,
    offeredSchemas: new Map(specs.map(({ name, inputSchema }) => [name, inputSchema.json])),
    // The ending keeps its name apart from the project's other files.
    databaseFile: postgres?.hasData ? 'data.sql' : databaseName?.replace(/(?<!\.(db3?|sqlite3?))$/i, '.db'),
    postgres,
    catalogFiles: postgres?.files ?? (await standInFiles(agent, tools, controller.data)),
    ownCode: await readOwnCode(files, language),
    entries,
    variables,
  };
}

export function frameworkOf({ origins }: Agent, tool: string): string | undefined {
  return origins.get(tool)?.code?.framework;
}

function forcedChoice(choice: ToolChoice): JsonObject | undefined {
  if (typeof choice === 'object') return { tool: { name: choice.tool } };
  return choice === 'required' ? { any: {} } : undefined;
}

function requireDistinctNames(tools: Tool[]): void {
  const seen = new Map<string, string>();
  for (const { name } of tools) {
    const other = seen.get(name.replaceAll('-', '_'));
    if (other) throw new UserError(t`Strands takes ${other} and ${name} for the same name. Rename one of them.`);
    seen.set(name.replaceAll('-', '_'), name);
  }
}
