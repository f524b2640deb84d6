import { dirname } from 'node:path';
import agentSchema from '../../resources/agent.schema.json';
import { UserError } from '../base/errors';
import { readTextFile } from '../base/files/text-file';
import { type JsonObject, sameJson } from '../base/json';
import { errorsAmong, type Flaw, problemsOf, type Schemas } from '../base/problems';
import type { CheckedAgent } from '../core/agent';
import { LoginNeeded } from '../core/ports/database-logins';
import { isServer } from '../core/ports/database-source';
import type { Engine, Inspection } from '../core/ports/engine';
import { dialectOf } from '../data/dialects';
import { unusableNotes } from '../data/sql/unusable';
import { entryFlaws, placeToolFlaws } from './check-entry';
import { replaceTrueSchemas, withSchemasChecked } from './check-schemas';
import { resultSourceOf, sqlFlaws, toolWrites } from './check-sql';
import { databaseFlaws, databaseOf, databasePlace, withoutQuotedLogin } from './database';
import { type AgentEntry, agentOf } from './definition';
import { dropIfDisabled, statementsToCheck } from './disabled';
import { Placeholders } from './editor-settings/placeholders';
import { keepWrittenText } from './editor-settings/written-text';
import { heldTablesOf, tablesFlaws } from './held-tables';
import { hiddenColumnsOf, revealFlaws, wholeRowFlaws } from './hidden-columns';
import { maxFileBytes } from './names';
import { promptOf } from './prompt';
import { type ListTools, resolveTools } from './resolve-tools';
import { NotSaved } from './saved-server';
import { YamlSource } from './yaml/yaml-source';

interface Checkers {
  database: Pick<Engine, 'inspect'>;
  schemas: Schemas;
  listTools: ListTools;
}

export async function loadAgent(file: string, checkers: Checkers): Promise<CheckedAgent> {
  let text: string;
  try {
    text = await readTextFile(file, 'agent file', maxFileBytes);
  } catch (error) {
    return { problems: problemsOf(file, error) };
  }
  return checkAgent(file, text, checkers);
}

/** Checks the text of an agent file, saved or not. Writes nothing. */
export async function checkAgent(
  file: string,
  text: string,
  { database, schemas, listTools }: Checkers,
): Promise<CheckedAgent> {
  const source = YamlSource.of(file, text);
  const read = await source.read(agentSchema as unknown as JsonObject, schemas, dropIfDisabled);
  if ('problems' in read) return { problems: read.problems.map(withoutQuotedLogin) };
  const entry = read.value as unknown as AgentEntry;
  keepWrittenText(entry, source);
  replaceTrueSchemas(entry);
  const placeholders = new Placeholders(dirname(file));
  if (entry.program?.env) entry.program.env = placeholders.inTable(entry.program.env, ['program', 'env']);
  const written = [...(read.warnings ?? []), ...databaseFlaws(entry), ...placeholders.flaws];
  if (written.some(({ warning }) => !warning)) return { problems: source.locateAll(written) };
  const [listed, prompt] = await Promise.all([resolveTools(file, entry, listTools), promptOf(file, entry)]);
  const resolved = await withSchemasChecked(listed, entry, schemas);
  const { tools } = resolved;
  const databaseSource = databaseOf(file, entry);
  const dialect = dialectOf(databaseSource?.engine);
  const statements = tools.map((tool) => statementsToCheck(tool, dialect));
  const flaws = [...written, ...prompt.flaws, ...resolved.flaws, ...entryFlaws(entry, resolved, dialect)];
  const inspection = await database
    .inspect(databaseSource, statements)
    .catch((error: unknown): Inspection | UserError => {
      if (error instanceof UserError) return error;
      throw error;
    });
  if (inspection instanceof UserError) {
    const flaw: Flaw = {
      path: databasePlace(entry),
      message: inspection.message,
      warning: inspection instanceof NotSaved,
      code: inspection instanceof LoginNeeded ? 'login' : undefined,
    };
    return { problems: source.locateAll([...flaws, flaw]), ...(isServer(databaseSource) && { isServerFault: true }) };
  }
  const { tables, facts, name, warnings = [] } = inspection;
  for (const [index, tool] of tools.entries()) {
    const listed = tablesFlaws(tool, tables, dialect);
    const isNew = ({ path }: Flaw): boolean => !listed.some((flaw) => sameJson(flaw.path, path));
    const found = [
      ...listed,
      ...sqlFlaws(tool, facts[index] ?? [], databaseSource && tables, dialect).filter(isNew),
      ...revealFlaws(tool, tables),
      ...wholeRowFlaws(tool, facts[index] ?? [], tables),
    ];
    flaws.push(...placeToolFlaws(tool, entry, found));
  }
  const risks = warnings.filter(({ onlyFor }) => !onlyFor || tools.some(({ kind }) => kind === onlyFor));
  const notes = [...unusableNotes(tables), ...risks.map(({ message }) => message)];
  flaws.push(...notes.map((message) => ({ path: databasePlace(entry), message, warning: true })));
  const problems = source.locateAll(flaws);
  if (errorsAmong(problems).length > 0 || !resolved.isComplete) return { problems, tables };
  const guarded = tools.map((tool, index) => ({
    ...tool,
    hidden: hiddenColumnsOf(tool, facts[index] ?? [], tables, dialect),
    held: heldTablesOf(tool, tools, tables, dialect),
    rowsFrom: resultSourceOf(tool, facts[index] ?? []).rowsFrom,
  }));
  const named = databaseSource && { ...databaseSource, name: name ?? databaseSource.name };
  return {
    agent: agentOf(file, { ...entry, system: prompt.system }, named, guarded, facts.map(toolWrites)),
    problems,
    tables,
  };
}
