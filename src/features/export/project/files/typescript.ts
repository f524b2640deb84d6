import type { Plan } from '../plan';
import { gitignoreOf, modelVariable, noAddress, noModel } from './shared';
import { Code, Fields, needsDedent, type Source, sourceOf } from './source-text';
import { contextOf, type Declarations, knownContext, secretNumbers } from './tool-code';

/** Every package that a project may need, by when it does. */
export const npmPackages = {
  always: { '@strands-agents/sdk': '1.19.0', ajv: '8.20.0', 'ajv-formats': '3.0.1', 'fastest-levenshtein': '1.0.16' },
  bedrock: { '@smithy/node-http-handler': '4.14.2' },
  openai: { openai: '6.49.0' },
  mcp: { '@modelcontextprotocol/sdk': '1.32.3' },
  ownCode: { tsx: '4.23.16' },
  development: { '@types/node': '22.20.8', typescript: '7.1.2' },
};

const typescript = (value: Source, margin = ''): string => sourceOf(value, 'typescript', margin);
const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
const dedentImport = "import { dedent } from './toolkit/text.ts';\n";

/** The files of a TypeScript project that differ from agent to agent. */
export function typescriptFiles(plan: Plan, declarations: Declarations): Record<string, string> {
  const compilerOptions = {
    target: 'ES2023',
    module: 'NodeNext',
    types: ['node'],
    strict: true,
    noUnusedLocals: true,
    erasableSyntaxOnly: true,
    verbatimModuleSyntax: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    noEmit: true,
  };
  const mayBeCommonJs = [...plan.ownCode.files.keys()].some((path) => path.endsWith('.js'));
  return {
    'main.ts': mainFile(plan),
    'tools.ts': toolsFile(declarations),
    'settings.ts': settingsFile(plan),
    'package.json': json(manifestOf(plan)),
    'tsconfig.json': json({ compilerOptions, include: ['*.ts', 'toolkit'] }),
    '.gitignore': gitignoreOf(plan, ['node_modules/']),
    ...(mayBeCommonJs && { 'own-tools/package.json': json({ private: true }) }),
  };
}

function manifestOf({ agent, model, tools, ownCode }: Plan): object {
  const hasOwnCode = ownCode.files.size > 0;
  const words = agent.name
    .normalize('NFD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z\d]+/g);
  return {
    name: words?.join('-').slice(0, 100) ?? 'agent',
    private: true,
    type: 'module',
    engines: { node: '>=22.18' },
    // Node runs this project's TypeScript by itself, but not all that a user's module may hold.
    scripts: { start: hasOwnCode ? 'node --import tsx main.ts' : 'node main.ts', check: 'tsc' },
    dependencies: {
      ...npmPackages.always,
      ...(model.provider === 'openai' ? npmPackages.openai : npmPackages.bedrock),
      ...(tools.some(({ kind }) => kind === 'mcp') && npmPackages.mcp),
      ...(hasOwnCode && npmPackages.ownCode),
    },
    devDependencies: npmPackages.development,
  };
}

function mainFile(plan: Plan): string {
  const system = plan.agent.setup.system ?? new Code('undefined');
  const { imports, before, value } = plan.model.provider === 'openai' ? openAiModel(plan) : bedrockModel(plan);
  const context = contextOf(plan, (variable, isNumber) =>
    isNumber ? `numberIn('${variable}')` : `process.env.${variable} ?? null`,
  );
  const numberImport = secretNumbers(plan).length > 0 ? "import { numberIn } from './toolkit/context.ts';\n" : '';
  return `/** The agent: its prompt, its model and its tools. Run it with a question. */
${imports.join('\n')}
import { settings } from './settings.ts';
${numberImport}import { LimitedAgent } from './toolkit/limited-agent.ts';
import { ask, run } from './toolkit/terminal.ts';
${needsDedent([system, value, context]) ? dedentImport : ''}import type { Context } from './toolkit/tool.ts';
import { addTools } from './toolkit/toolbox.ts';
import { tools } from './tools.ts';

const systemPrompt = ${typescript(system)};

export function createModel(): Model {
${before}  return ${typescript(value, '  ')};
}

/** \`context\` says who is asking, and must have each of settings.requiredContext. */
export function createAgent(context?: Context, approve = ask): Agent {
  const agent = new LimitedAgent({
    name: settings.name,
    model: createModel(),
    systemPrompt,
    // A call may need the rows that the one before it wrote.
    toolExecutor: 'sequential',
    conversationManager: new NullConversationManager(),
    printer: false,
  });
  addTools(agent, tools, context, approve);
  return agent;
}

if (import.meta.main) {
  // For trying the agent from a terminal. An application gives its own.
  const trialContext: Context = ${typescript(context, '  ')};
  await run(createAgent, trialContext);
}
`;
}

interface ModelCode {
  imports: string[];
  /** The lines that come before the model is made. */
  before: string;
  value: Fields;
}

function requiring(variable: string, message: string): string {
  return `  if (!process.env.${variable}) throw new Error(${typescript(message)});\n`;
}

function bedrockModel(plan: Plan): ModelCode {
  const { model, lacksModel, inference, extraRequestFields } = plan;
  const { id, region, profile, idleSeconds = 120, guardrail, cache } = model;
  return {
    imports: [
      "import { NodeHttpHandler } from '@smithy/node-http-handler';",
      "import { type Agent, BedrockModel, type Model, NullConversationManager } from '@strands-agents/sdk';",
    ],
    before: `${lacksModel ? requiring(modelVariable, noModel(plan)) : ''}  // The SDK would speak HTTP/2, which many proxies and local endpoints do not.
  const requestHandler = new NodeHttpHandler({ socketTimeout: ${Math.ceil(idleSeconds * 1000)} });\n`,
    value: new Fields('new BedrockModel', {
      modelId: lacksModel ? new Code(`process.env.${modelVariable}`) : id,
      region,
      ...inference,
      additionalRequestFields: extraRequestFields,
      guardrailConfig: guardrail && { guardrailIdentifier: guardrail.id, guardrailVersion: guardrail.version },
      cacheConfig: cache ? { strategy: 'auto' } : undefined,
      clientConfig: new Fields('', { profile, requestHandler: new Code('requestHandler') }),
    }),
  };
}

function openAiModel({ model: { id = '', idleSeconds }, needsAddress, openAiParameters }: Plan): ModelCode {
  return {
    imports: [
      "import { type Agent, type Model, NullConversationManager } from '@strands-agents/sdk';",
      "import { OpenAIModel } from '@strands-agents/sdk/models/openai';",
    ],
    before: needsAddress ? requiring('OPENAI_BASE_URL', noAddress) : '',
    value: new Fields('new OpenAIModel', {
      api: 'chat',
      modelId: id,
      params: openAiParameters,
      clientConfig: idleSeconds === undefined ? undefined : { timeout: Math.ceil(idleSeconds * 1000) },
    }),
  };
}

function toolsFile({ servers, tools, imports }: Declarations): string {
  const usesDedent = needsDedent(tools) || servers.some((server) => server.includes('dedent(`\n'));
  const makers = imports.map(([file, names]) => `import { ${names.join(', ')} } from './toolkit/${file}.ts';\n`);
  return `/** The tools. In SQL, :name is an argument and $name a value of the context. In a result, {name} is a column. */
${makers.join('')}${usesDedent ? dedentImport : ''}import type { Tool } from './toolkit/tool.ts';

${servers.map((server) => `const ${server};\n\n`).join('')}export const tools: Tool[] = ${typescript(tools)};
`;
}

function settingsFile(plan: Plan): string {
  const { name, setup } = plan.agent;
  const { limits, toolChoice } = setup;
  const database = plan.databaseFile ? `resolve(import.meta.dirname, ${typescript(plan.databaseFile)})` : "':memory:'";
  const nothing = new Code('undefined');
  const imports = ["import { resolve } from 'node:path';", "import type { ToolChoice } from '@strands-agents/sdk';"];
  return `/** Where the data is, what the context holds, and the limits. */
${imports.join('\n')}
${needsDedent(name) ? dedentImport : ''}
export const settings = {
  name: ${typescript(name, '  ')},
  folder: import.meta.dirname,
  database: process.env.AGENT_DB ? resolve(process.env.AGENT_DB) : ${database},
  foreignKeys: ${setup.foreignKeys},

  /** The context holds values that the application knows and the model cannot set. */
  requiredContext: ${typescript(Object.keys(plan.agent.context), '  ')} as string[],
  /** For --set: the names that it takes (undefined for any), and those that are numbers even with no variable set. */
  knownContext: ${typescript(knownContext(plan) ?? nothing, '  ')} as string[] | undefined,
  secretNumbers: ${typescript(secretNumbers(plan), '  ')} as string[],
  /** Hidden in what code returns, as are variables that are named like credentials. */
  secretVariables: ${typescript([...plan.variables.secret], '  ')} as string[],

  turnLimits: ${typescript(new Fields('', { turns: limits.modelCalls, totalTokens: limits.turnTokens }))},
  toolSeconds: ${limits.toolSeconds},
  maxRows: ${limits.rows},
  maxResultBytes: ${limits.resultBytes},

  useTools: ${toolChoice !== 'none'},
  /** For a turn's first reply: what the model is made to call, and the only tool that may run. */
  firstChoice: ${typescript(plan.firstChoice ?? nothing, '  ')} as ToolChoice | undefined,
  firstTool: ${typescript(typeof toolChoice === 'object' ? toolChoice.tool : nothing)} as string | undefined,
};
`;
}
