import agentSchema from '../../resources/agent.schema.json';
import type { CheckedAgent } from '../core/agent';
import type { Database, Inspection } from '../core/database';
import { UserError } from '../core/errors';
import type { JsonObject } from '../core/json';
import { errorsAmong, fileProblem, type Schemas } from '../core/problems';
import { readTextFile } from '../files/text-file';
import { entryFlaws, within } from './check-entry';
import { sqlFlaws, statementsOf, toolWrites } from './check-sql';
import { type AgentEntry, agentOf, databaseOf } from './definition';
import { maxFileBytes } from './names';
import { YamlSource } from './yaml-source';

export interface Checkers {
  database: Pick<Database, 'inspect'>;
  schemas: Schemas;
}

export async function loadAgent(file: string, checkers: Checkers): Promise<CheckedAgent> {
  let text: string;
  try {
    text = await readTextFile(file, 'agent file', maxFileBytes);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { problems: [fileProblem(file, error.message)] };
  }
  return checkAgent(file, text, checkers);
}

/** Checks the text of an agent file, saved or not. Writes nothing. */
export async function checkAgent(file: string, text: string, { database, schemas }: Checkers): Promise<CheckedAgent> {
  const source = new YamlSource(file, text);
  const read = await source.read(agentSchema as unknown as JsonObject, schemas);
  if ('problems' in read) return read;
  const entry = read.value as unknown as AgentEntry;
  const tools = entry.tools ?? [];
  const databaseSource = databaseOf(file, entry);
  const statements = tools.map((tool) => statementsOf(tool).map(({ sql }) => sql));
  const [flaws, inspection] = await Promise.all([
    entryFlaws(entry, schemas),
    database.inspect(databaseSource, statements).catch((error: unknown): Inspection | UserError => {
      if (error instanceof UserError) return error;
      throw error;
    }),
  ]);
  if (inspection instanceof UserError) {
    return { problems: source.locateAll([...flaws, { path: ['database', 'path'], message: inspection.message }]) };
  }
  const { tables, facts } = inspection;
  for (const [index, tool] of tools.entries()) {
    flaws.push(...within(['tools', index], sqlFlaws(tool, facts[index] ?? [], databaseSource && tables)));
  }
  const problems = source.locateAll(flaws);
  if (errorsAmong(problems).length > 0) return { problems, tables };
  return { agent: agentOf(file, entry, facts.map(toolWrites)), problems, tables };
}
