import type { Agent } from '../../../core/agent';
import type { Tool } from '../../../core/log/setup';
import type { DataQueries } from '../../../core/ports/engine';
import { dialectOf } from '../../../data/dialects';
import { plainPattern } from '../../../data/sql/plain-query';

/** On SQLite, what a `query` that is held to some tables goes by. */
export async function standInFiles(agent: Agent, tools: Tool[], data: DataQueries): Promise<Record<string, string>> {
  const query = tools.find(({ kind }) => kind === 'query');
  if (query?.kind !== 'query' || !query.tables) return {};
  const { tables, schema } = await data.inspect(agent.database, []);
  const standIns = dialectOf(query.engine).standInsFor?.(tables, schema, query.tables, query.hidden);
  const rules = { ...standIns, pattern: plainPattern };
  return { 'query.json': `${JSON.stringify(rules, null, 2)}\n` };
}
