import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { UserError } from '../../../base/errors';
import { ownerOnly } from '../../../base/files/file-modes';
import { t } from '../../../base/l10n';
import { BadFile } from '../../../base/problems';
import type { Agent } from '../../../core/agent';
import { dataOn, type StartingSnapshot } from '../../../core/log/data-state';
import { type DatabaseSource, isServer } from '../../../core/ports/database-source';
import type { DataQueries } from '../../../core/ports/engine';
import type { Case } from '../case';
import { reasonOf, runSql } from './run-data';

interface Workplace {
  database: DataQueries;
  scratchFile(extension?: string): string;
  sourceOf(dataFile: string): Promise<DatabaseSource>;
}

/** The data as a case's `before` leaves it. */
export async function runBefore(
  caseAgent: Workplace,
  { agent, data, now }: { agent: Agent; data: StartingSnapshot | null; now?: string },
  { before = [], locate }: Case,
  signal: AbortSignal,
): Promise<StartingSnapshot | null> {
  const [{ database }, statements] = [caseAgent, [before].flat()];
  const failure = (at: number, reason: string): BadFile =>
    new BadFile([locate(['before', at], t`This SQL could not be run: ${reason}`)]);
  if (data && isServer(agent.database)) {
    // On a server only a script can change the schema, and its copy is a clone that needs no dump.
    const [script, parts] = [caseAgent.scratchFile('sql'), statements.map((sql) => `${sql}\n;\n`)];
    await writeFile(script, parts.join(''), { mode: ownerOnly });
    const source = { ...(await caseAgent.sourceOf(script)), from: data.snapshot, now };
    return database.takeSnapshot(source, { signal }).catch((error: unknown) => {
      const place = error instanceof UserError && error.message.split(script)[1];
      const [, line, reason = ''] = /^:(\d+)(?::\d+)?: (.*)/s.exec(place || '') ?? [];
      throw line ? failure(partAt(parts, Number(line)), reason) : error;
    });
  }
  const [state, { foreignKeys }] = [dataOn(data, now), agent.setup];
  const outcome = await runSql(database, state, statements, { readOnly: false, foreignKeys, signal });
  if (outcome.kind !== 'done')
    throw failure(outcome.kind === 'error' ? (outcome.statement ?? 0) : 0, reasonOf(outcome));
  if (!outcome.changes) return data;
  const path = caseAgent.scratchFile();
  await database.saveAs({ ...state, writes: [{ step: randomUUID(), changes: outcome.changes }] }, path);
  return database.takeSnapshot({ path, foreignKeys });
}

function partAt(parts: string[], line: number): number {
  return parts.flatMap((part, at) => part.match(/\n/g)?.map(() => at) ?? [])[line - 1] ?? 0;
}
