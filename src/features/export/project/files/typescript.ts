import type { Plan } from '../plan';
import {
  contextSettings,
  gitignoreText,
  missingAddressMessage,
  missingModelMessage,
  modelVariable,
  promptFile,
  toolsHeading,
} from './shared';
import { Code, FunctionCall, type Source, toSource } from './source-text';
import { serverAssignments, toolCode, usedHelpers } from './tool-code';

/** Every package that a project may need, by when it does. */
export const npmPackages = {
  always: { '@strands-agents/sdk': '1.19.0', ajv: '8.20.0', 'ajv-formats': '3.0.1' },
  bedrock: { '@smithy/node-http-handler': '4.14.2' },
  openai: { openai: '6.49.0' },
  mcp: { '@modelcontextprotocol/sdk': '1.32.3' },
  postgres: { pg: '8.23.1' },
  postgresTypes: { '@types/pg': '8.23.1' },
  ownCode: { tsx: '4.23.16' },
  development: { '@types/node': '22.20.8', typescript: '7.1.2' },
};

const typescript = (value: Source, margin = ''): string => toSource(value, 'typescript', margin);
const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** The files of a TypeScript project that differ from agent to agent. */
export function typescriptFiles(plan: Plan): Record<string, string> {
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
    'tools.ts': toolsFile(plan),
    'settings.ts': settingsFile(plan),
    'package.json': json(packageManifest(plan)),
    'tsconfig.json': json({ compilerOptions, include: ['*.ts', 'toolkit'] }),
    '.gitignore': gitignoreText(plan, ['node_modules/']),
    ...(mayBeCommonJs && { 'own-tools/package.json': json({ private: true }) }),
  };
}

function packageManifest({ agent, model, tools, ownCode, postgres }: Plan): object {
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
      ...(postgres && npmPackages.postgres),
      ...(hasOwnCode && npmPackages.ownCode),
    },
    devDependencies: { ...npmPackages.development, ...(postgres && npmPackages.postgresTypes) },
  };
}

function mainFile(plan: Plan): string {
  const { systemFile, setup } = plan.agent;
  const system = systemFile
    ? new Code(`readFileSync(new URL('${promptFile}', import.meta.url), 'utf8')`)
    : (setup.system ?? new Code('undefined'));
  const { imports, before, value } = plan.model.provider === 'openai' ? openAiModel(plan) : bedrockModel(plan);
  return `/** The agent: its prompt, its model and its tools. Run it with a question, or with none to converse. */
${systemFile ? "import { readFileSync } from 'node:fs';\n" : ''}${imports.join('\n')}
${plan.postgres ? "import { requireUrl } from './db.ts';\n" : ''}import { settings } from './settings.ts';
import { LimitedAgent } from './toolkit/agent.ts';
import { Checks, type Context } from './toolkit/checks.ts';
import { ask, run } from './toolkit/terminal.ts';
import { createTools } from './tools.ts';

const systemPrompt = ${typescript(system)};

export function createModel(): Model {
${before}  return ${typescript(value, '  ')};
}

/** One conversation. \`context\` says who is asking, and must have each of settings.requiredContext. */
export function createAgent(context: Context = {}, approve = ask): Agent {
${plan.postgres ? '  requireUrl();\n' : ''}  const checks = new Checks(context, approve);
  const agent = new LimitedAgent({
    name: settings.name,
    model: createModel(),
    systemPrompt,
    tools: settings.useTools ? createTools(checks) : [],
    // A call may need the rows that the one before it wrote.
    toolExecutor: 'sequential',
    conversationManager: new NullConversationManager(),
    printer: false,
  });
  agent.addHook(AfterToolCallEvent, checks.keepValues);
  agent.addHook(AfterToolCallEvent, checks.cleanResult);
  return agent;
}

if (import.meta.main) {
  // This context is for trying the agent from a terminal. An application gives its own.
  await run(createAgent, ${typescript(contextSettings(plan).trial, '  ')});
}
`;
}

interface ModelCode {
  imports: string[];
  /** The lines that come before the model is made. */
  before: string;
  value: FunctionCall;
}

function requireVariable(variable: string, message: string): string {
  return `  if (!process.env.${variable}) throw new Error(${typescript(message)});\n`;
}

function bedrockModel(plan: Plan): ModelCode {
  const { model, lacksModel, inference, extraRequestFields } = plan;
  const { id, region, profile, idleSeconds = 120, guardrail, cache } = model;
  return {
    imports: [
      "import { NodeHttpHandler } from '@smithy/node-http-handler';",
      "import { AfterToolCallEvent, type Agent, BedrockModel, type Model, NullConversationManager } from '@strands-agents/sdk';",
    ],
    before: `${lacksModel ? requireVariable(modelVariable, missingModelMessage(plan)) : ''}  // The SDK would speak HTTP/2, which many proxies and local endpoints do not.
  const requestHandler = new NodeHttpHandler({ socketTimeout: ${Math.ceil(idleSeconds * 1000)} });\n`,
    value: new FunctionCall('new BedrockModel', {
      modelId: lacksModel ? new Code(`process.env.${modelVariable}`) : id,
      region,
      ...inference,
      additionalRequestFields: extraRequestFields,
      guardrailConfig: guardrail && { guardrailIdentifier: guardrail.id, guardrailVersion: guardrail.version },
      cacheConfig: cache ? { strategy: 'auto' } : undefined,
      clientConfig: { profile, requestHandler: new Code('requestHandler') },
    }),
  };
}

function openAiModel({ model: { id = '', idleSeconds }, needsAddress, openAiParameters }: Plan): ModelCode {
  return {
    imports: [
      "import { AfterToolCallEvent, type Agent, type Model, NullConversationManager } from '@strands-agents/sdk';",
      "import { OpenAIModel } from '@strands-agents/sdk/models/openai';",
    ],
    before: needsAddress ? requireVariable('OPENAI_BASE_URL', missingAddressMessage) : '',
    value: new FunctionCall('new OpenAIModel', {
      api: 'chat',
      modelId: id,
      params: openAiParameters,
      clientConfig: idleSeconds === undefined ? undefined : { timeout: Math.ceil(idleSeconds * 1000) },
    }),
  };
}

function toolsFile(plan: Plan): string {
  const tools = plan.tools.map((tool) => {
    const { spec, rules, run } = toolCode(tool, plan);
    const inputSchema = new Code(`${typescript(spec.inputSchema ?? {}, '      ')} as JSONSchema`);
    const callback = new Code(`async (_input, toolContext) => {
        const call = await ${typescript(new FunctionCall('checks.admit', rules, 'toolContext'), '        ')};
        return ${typescript(run, '        ')};
      }`);
    return new FunctionCall('tool', { ...spec, inputSchema, callback });
  });
  const imports = usedHelpers(plan).map(
    ({ imported, files }) => `import { ${imported} } from './toolkit/${files[0]}';\n`,
  );
  const servers = serverAssignments(plan).map((server) => `const ${server};\n\n`);
  return `/** ${toolsHeading(plan)} */
import { ${tools.length > 0 ? 'type JSONSchema, type Tool, tool' : 'type Tool'} } from '@strands-agents/sdk';
import type { Checks } from './toolkit/checks.ts';
${imports.join('')}
${servers.join('')}export function createTools(checks: Checks): Tool[] {
  return ${typescript(tools, '  ')};
}
`;
}

function settingsFile(plan: Plan): string {
  const { name, setup } = plan.agent;
  const { limits, toolChoice } = setup;
  const file = plan.databaseFile ? `resolve(import.meta.dirname, ${typescript(plan.databaseFile)})` : "''";
  const database = plan.postgres
    ? "database: process.env.AGENT_DB ?? '',"
    : `database: process.env.AGENT_DB ? resolve(process.env.AGENT_DB) : ${file},
  foreignKeys: ${setup.foreignKeys},`;
  const context = contextSettings(plan);
  const nothing = new Code('undefined');
  return `/** Where the data is, what the context holds, and the limits. */
${plan.postgres ? '' : "import { resolve } from 'node:path';\n"}import type { ToolChoice } from '@strands-agents/sdk';

export const settings = {
  name: ${typescript(name, '  ')},
  folder: import.meta.dirname,
  ${database}

  /** The context holds values that the application knows and the model cannot set. It must have these. */
  requiredContext: ${typescript(context.required, '  ')} as string[],
  /** For the terminal: the values' types, the variables that hold secret ones, and the names that --set takes (undefined for any). */
  contextTypes: ${typescript(context.types, '  ')} as Record<string, string>,
  contextVariables: ${typescript(context.variables, '  ')} as Record<string, string>,
  knownContext: ${typescript(context.known ?? nothing, '  ')} as string[] | undefined,
  /** Hidden in what code returns, as are variables that are named like credentials. */
  secretVariables: ${typescript([...plan.variables.secret], '  ')} as string[],

  turnLimits: ${typescript({ turns: limits.modelCalls, totalTokens: limits.turnTokens })},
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
