import type { Api } from './service/api';

export interface Program {
  /** Its folder in programs/. */
  folder: string;
  command: string;
  api: Api['name'];
  streams: boolean;
  /** For a program that chooses its model by this variable. */
  model?: string;
  /** What its `.env` file holds, in place of its environment. */
  dotenv?: string[];
}

export const titleOf = ({ folder, command, api, streams }: Program) =>
  `${folder}: ${command} (${api}${streams ? ', streamed' : ''})`;

const program = (folder: string, command: string, api: Api['name'], more: Partial<Program> = {}): Program => ({
  folder,
  command,
  api,
  streams: false,
  ...more,
});
const streams = true;
const dotenv = ['OPENAI_BASE_URL', 'OPENAI_API_KEY'];
const haiku = 'us.anthropic.claude-haiku-4-5-20251001-v1:0';

export const strandsPython = program('strands-python', 'python main.py', 'Converse', { streams });
export const langGraph = program('langgraph', 'python main.py', 'Chat completions');
export const openAiAgents = program('openai-agents', 'python main.py', 'Responses');
export const pydanticAi = program('pydantic-ai', 'python main.py', 'Messages', { streams });
export const openAiPython = program('openai-python', 'python main.py', 'Chat completions', { streams, dotenv });
export const anthropicPython = program('anthropic-python', 'python main.py', 'Messages');
export const boto3 = program('boto3', 'python main.py', 'Converse');
export const strandsTs = program('strands-ts', 'node main.ts', 'Converse', { streams });
export const aiSdk = program('ai-sdk', 'tsx main.ts', 'Responses');
export const openAiNode = program('openai-node', 'node main.cjs', 'Responses', { streams, dotenv });
export const anthropicNode = program('anthropic-node', 'node main.mjs', 'Messages', { streams });
export const bedrockNode = program('bedrock-node', 'node main.mjs', 'Converse');
export const curl = program('curl', 'sh main.sh', 'Chat completions');

/** The same frameworks on their other APIs. */
export const otherModels: Program[] = [
  { ...langGraph, api: 'Messages', model: 'anthropic:claude-haiku-4-5' },
  { ...langGraph, api: 'Converse', model: `bedrock_converse:${haiku}` },
  { ...pydanticAi, api: 'Responses', streams: false, model: 'openai:gpt-6.1-terra' },
  { ...pydanticAi, api: 'Converse', model: `bedrock:${haiku}` },
  { ...aiSdk, command: 'tsx streamed.ts', api: 'Chat completions', streams, model: 'chat' },
  { ...aiSdk, command: 'tsx streamed.ts', api: 'Messages', streams, model: 'anthropic' },
  { ...aiSdk, command: 'tsx streamed.ts', api: 'Converse', streams, model: 'bedrock' },
];

/** Another script in the program's folder. */
export const sibling = (main: Program, name: string, more: Partial<Program> = {}): Program => ({
  ...main,
  command: main.command.replace('main', name),
  ...more,
});
