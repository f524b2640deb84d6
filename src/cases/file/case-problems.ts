import { callsIn } from '../../conversation/views/story';
import { t } from '../../core/l10n';
import type { Problem } from '../../core/problems';
import { suggestion } from '../../core/suggest';
import type { Case } from '../case';
import type { Bench, Start } from '../run/bench';
import type { Played } from '../run/play';

/** A misspelt name under `never` is a check that can hardly fail. */
export function unknownTools({ expect, locate }: Case, { agent }: Start): Problem[] {
  const known = agent.setup.tools.map(({ name }) => name);
  return (expect?.never ?? []).flatMap((name, index) => {
    if (known.includes(name)) return [];
    const message = t`The agent has no tool named ${name}.` + suggestion(name, known);
    return { ...locate(['expect', 'never', index], message), severity: 'warning' };
  });
}

/** The queries of `expect.database` that fail through no fault of the run: they fail on its starting data too. */
export async function brokenQueries(
  bench: Bench,
  { agent, data }: Start,
  { expect, locate }: Case,
  { turns, rows }: Played,
  signal: AbortSignal,
): Promise<Problem[]> {
  if (callsIn(turns).some(({ record }) => record?.changes?.schema?.length)) return [];
  const problems: Problem[] = [];
  for (const [index, { sql }] of (expect?.database ?? []).entries()) {
    if (typeof rows[index] !== 'string') continue;
    const outcome = await bench.sql(agent, { image: data?.image ?? null, writes: [] }, [sql], {
      readOnly: true,
      signal,
    });
    if (outcome.kind !== 'error') continue;
    problems.push(locate(['expect', 'database', index, 'sql'], t`This SQL could not be run: ${outcome.message}`));
  }
  return problems;
}
