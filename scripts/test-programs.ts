/** Installs the frameworks that the programs in test/programs are written on, and the MCP servers tried there. */
import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { installAll, npmInstall, pipInstall } from './test-packages';

const pythonPackages = [
  'strands-agents==1.72.0',
  'langgraph==1.3.6',
  'langchain==1.7.1',
  'langchain-openai==1.8.11',
  'langchain-anthropic==1.9.3',
  'langchain-aws==1.10.6',
  'openai-agents==0.30.0',
  'pydantic-ai-slim[openai,anthropic,bedrock]==2.85.0',
  'openai==3.77.0',
  'anthropic==2.25.0',
  'boto3==1.45.11',
  'sqlalchemy[asyncio]==2.1.10',
  'aiosqlite==0.22.1',
  'aiohttp==3.14.5',
  'requests==2.34.2',
  'python-dotenv==1.2.5',
  'psycopg[binary]==3.3.11',
  'psycopg2-binary==2.9.13',
  'asyncpg==0.32.0',
  'pg8000==1.31.8',
  'mcp-server-git==2026.10.19',
];

const dependencies = {
  '@strands-agents/sdk': '1.19.0',
  ai: '7.1.21',
  '@ai-sdk/openai': '4.0.145',
  '@ai-sdk/anthropic': '4.0.129',
  '@ai-sdk/amazon-bedrock': '5.0.152',
  '@langchain/core': '1.5.1',
  openai: '7.83.0',
  '@anthropic-ai/sdk': '1.25.0',
  '@aws-sdk/client-bedrock-runtime': '3.1199.0',
  'better-sqlite3': '13.2.0',
  pg: '8.23.1',
  postgres: '4.4.0',
  dotenv: '18.0.10',
  tsx: '4.23.18',
  zod: '4.6.7',
  '@modelcontextprotocol/server-filesystem': '2026.8.31',
  '@modelcontextprotocol/server-memory': '2026.8.31',
};
/** Strands names older releases of these as optional peers. Its program uses neither. */
const overrides = { openai: '$openai', '@anthropic-ai/sdk': '$@anthropic-ai/sdk' };

const cache = join('.cache', 'programs');
mkdirSync(cache, { recursive: true });
// npm writes broken paths into a lockfile that it reaches through a link.
const folder = realpathSync(cache);
installAll(
  pipInstall(join(folder, 'python'), pythonPackages),
  // better-sqlite3 ships its binaries, so nothing needs building.
  npmInstall(join(folder, 'node'), { dependencies, overrides }, ['--ignore-scripts']),
);
