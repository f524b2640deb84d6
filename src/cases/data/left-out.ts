import { existsSync } from 'node:fs';
import { callsIn, type TurnStory } from '../../conversation/views/story';
import { statementsIn } from '../../core/bindings';
import type { Database } from '../../core/database';
import { UserError } from '../../core/errors';
import { isObject, parseJson } from '../../core/json';
import { t } from '../../core/l10n';
import { readTextFile } from '../../files/text-file';
import type { NewFile } from '../file/row-files';

/* Pinned data has no rows of the tables that the agent could not reach. A file beside it names them. */

export function leftOutPathOf(dataFile: string): string {
  return `${dataFile}.json`;
}

export function leftOutFile(dataFile: string, leftOut: string[]): NewFile[] {
  const text = `${JSON.stringify({ spotter: 1, leftOut }, null, 2)}\n`;
  return leftOut.length > 0 ? [{ path: leftOutPathOf(dataFile), text }] : [];
}

export async function tablesLeftOutOf(dataFile: string): Promise<string[]> {
  const file = leftOutPathOf(dataFile);
  if (!existsSync(file)) return [];
  const content = parseJson(await readTextFile(file, 'list of tables', 2 ** 20));
  if (isObject(content) && content.spotter === 1 && Array.isArray(content.leftOut)) return content.leftOut.map(String);
  throw new UserError(t`${file} is not a list of tables in format 1. Restore the file, or save the case again.`);
}

/** On an emptied table, a DELETE that would wipe the real one changes nothing. Says why such a run proves nothing. */
export async function leftOutProblem(
  database: Database,
  dataFile: string | undefined,
  turns: TurnStory[],
): Promise<string | undefined> {
  const leftOut = dataFile ? await tablesLeftOutOf(dataFile) : [];
  if (!dataFile || leftOut.length === 0) return undefined;
  const calls = callsIn(turns).filter(({ record }) => record?.sql ?? record?.trace);
  const lists = calls.map(({ tool, record }) => [
    ...(tool ? statementsIn(tool) : []),
    ...(record?.trace?.map(({ sql }) => sql) ?? record?.sql?.statements ?? []),
  ]);
  const { facts } = await database.inspect({ path: dataFile, foreignKeys: true }, lists);
  for (const [at, { call }] of calls.entries()) {
    const reached = facts[at]?.flatMap((each) => (each.error === undefined ? each.reached : [])) ?? [];
    const tables = leftOut.filter((table) => reached.includes(table));
    if (tables.length > 0)
      return t`${call.name} now uses ${tables.join(', ')}, whose rows were left out of the case's data. Mend the tool, or save the case again.`;
  }
  return undefined;
}
