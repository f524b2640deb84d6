import { readScriptsWithImports } from '../../../base/files/script-imports';
import { own } from '../../../base/json';
import { withKnownVariables } from '../../../base/processes/variables';
import type { Agent } from '../../../core/agent';
import { isCode, readsAnyTable } from '../../../core/log/setup';
import { callsIn, type Turn } from '../../../core/log/turns';
import type { Reach } from '../../../core/ports/engine';
import type { TableInfo } from '../../../core/ports/table-info';
import { commandOf } from '../../../core/ports/tool-host';
import { statementsIn } from '../../../data/bindings';
import { secretColumns } from '../../../data/secret-columns';

/**
 * The part of the data that a case needs. A secret column keeps only the values that its calls or the context hold
 * anyway, unless the column is under `reveal`, or is named in code that may compute with it.
 */
export async function dataNeededBy(agent: Agent, turns: Turn[], tables: TableInfo[]): Promise<Reach> {
  const { setup, context } = agent;
  const tools = setup.tools.filter(({ enabled }) => enabled);
  const queries = tools.filter(({ kind }) => kind === 'query');
  const words = await identifiersInCode(agent);
  const isNeeded = (table: string, column: string): boolean =>
    words.has(column.toLowerCase()) || queries.some(({ hidden = {} }) => !own(hidden, table)?.includes(column));
  const hidden = Object.entries(secretColumns(tables)).map(([table, columns]) => [
    table,
    columns.filter((column) => !isNeeded(table, column)),
  ]);
  const calls = callsIn(turns).flatMap(({ call, record }) => [JSON.stringify(call.input), record?.text]);
  return {
    statements:
      agent.program || tools.some(readsAnyTable) || tools.some(isCode) ? undefined : tools.flatMap(statementsIn),
    hidden: Object.fromEntries(hidden),
    known: [...calls, ...Object.values(context)].join('\n'),
  };
}

/** The words in the tools' code, in lower case. They are the only sign of which tables and columns the code uses. */
export async function identifiersInCode({ setup, origins, program }: Agent): Promise<Set<string>> {
  const tools = setup.tools.filter(({ enabled }) => enabled);
  const sources = new Set(tools.flatMap(({ name }) => origins.get(name)?.code?.source ?? []));
  const code = await Promise.all([
    ...[...sources].map((source) =>
      readScriptsWithImports(
        commandOf(source).map((word) => withKnownVariables(word)),
        source.folder,
      ),
    ),
    program ? readScriptsWithImports(program.command, program.folder) : [],
  ]);
  return new Set(
    code
      .flat()
      .join('\n')
      .toLowerCase()
      .split(/[^\p{L}\p{N}_]+/u),
  );
}
