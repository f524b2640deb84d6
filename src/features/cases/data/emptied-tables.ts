import { t } from '../../../base/l10n';
import { callsIn, type Turn } from '../../../core/log/turns';
import { statementsIn } from '../../../data/bindings';
import type { CaseAgent } from '../run/case-agent';
import { notesOn } from './data-notes';

/**
 * Reports a call that uses an emptied table. The run proves nothing: there, even a DELETE of every row changes none.
 */
export async function leftOutProblem(
  caseAgent: CaseAgent,
  dataFile: string | undefined,
  turns: Turn[],
): Promise<string | undefined> {
  const leftOut = dataFile ? (await notesOn(dataFile)).leftOut : [];
  if (!dataFile || leftOut.length === 0) return undefined;
  const calls = callsIn(turns).filter(({ record }) => record?.sql ?? record?.trace);
  const lists = calls.map(({ tool, record }) => [
    ...(tool ? statementsIn(tool) : []),
    ...(record?.trace?.map(({ sql }) => sql) ?? record?.sql?.statements ?? []),
  ]);
  const { facts } = await caseAgent.database.inspect(
    { ...(await caseAgent.sourceOf(dataFile)), foreignKeys: true },
    lists,
  );
  for (const [at, { call }] of calls.entries()) {
    const reached = facts[at]?.flatMap((each) => (each.error === undefined ? each.reached : [])) ?? [];
    const tables = leftOut.filter((table) => reached.includes(table));
    if (tables.length > 0)
      return t`${call.name} now uses ${tables.join(', ')}, whose rows were left out of the case's data. Mend the tool, or save the case again.`;
  }
  return undefined;
}
