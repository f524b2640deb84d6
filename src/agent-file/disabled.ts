import { isObject, type Json, type JsonObject } from '../base/json';
import type { Flaw } from '../base/problems';
import type { Dialect } from '../data/sql/dialect';
import { keywordOf } from '../data/sql/tokens';
import { statementsOf } from './check-sql';
import type { DeclaredTool } from './definition';

/* Turning a tool off is how a user gets past it, so nothing that is wrong with it may stop the agent. */

/** Whether an entry under `tools` is turned off as a whole. It need not have passed the file's schema. */
export function isTurnedOff(entry: unknown): boolean {
  if (!isObject(entry) || entry.enabled !== false) return false;
  return !Object.values(isObject(entry.tools) ? entry.tools : {}).some(
    (tool) => isObject(tool) && tool.enabled === true,
  );
}

export function asWarning(flaw: Flaw): Flaw {
  return { ...flaw, warning: true };
}

/** When the flaw is in a disabled entry, takes the key that has it out of the file's value. */
export function dropIfDisabled({ tools }: JsonObject, { path: [top, index, key] }: Flaw): boolean {
  const entry: Json | undefined = top === 'tools' && Array.isArray(tools) ? tools[Number(index)] : undefined;
  if (!isObject(entry) || !isTurnedOff(entry)) return false;
  delete entry[String(key)];
  return true;
}

/** Checking a CREATE runs it, and its query may never end. */
export function statementsToCheck(tool: DeclaredTool, dialect: Dialect): string[] {
  const statements = statementsOf(tool).map(({ sql }) => sql);
  const creates = (sql: string): boolean => keywordOf(dialect.tokenize(sql)[0]) === 'CREATE';
  return tool.enabled === false && statements.some(creates) ? [] : statements;
}
