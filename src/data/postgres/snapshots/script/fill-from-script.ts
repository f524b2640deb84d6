import { t } from '../../../../base/l10n';
import { dataOn } from '../../../../core/log/data-state';
import { resetSequences } from '../../branch/capture';
import { move, readPosition } from '../../branch/move';
import { Catalog, ownSchema } from '../../catalog/catalog';
import { setTime, sqlAt } from '../../clock/clock';
import { rewriteSchema } from '../../clock/install';
import { briefly, type Copy } from '../copies';
import { hasTables, refuseHiddenRows } from '../source/preflight';
import { namesRoles, runScript } from './run-script';
import { withExtensions } from './script-extensions';
import { type Script, type Statement, scriptError, statementsOf } from './statements';

/** A copy has one role, which owns everything, and it publishes nothing. */
const notForCopies = [
  namesRoles,
  /^(?:CREATE|ALTER|DROP) (?:ROLE|USER|GROUP|POLICY|PUBLICATION|EVENT TRIGGER)\b/,
  /^(?:SET|RESET) (?:LOCAL |SESSION )?(?:ROLE|SESSION AUTHORIZATION|DEFAULT_TABLESPACE)\b/,
  /^COMMENT ON (?:EXTENSION|POLICY|PUBLICATION|EVENT TRIGGER|SCHEMA PUBLIC)\b/,
];

function forCopy({ outline, sql }: Statement): string | undefined {
  if (notForCopies.some((pattern) => pattern.test(outline))) return undefined;
  return /^CREATE SCHEMA .+ AUTHORIZATION \S+$/.test(outline) ? sql.replace(/\sAUTHORIZATION\s[\s\S]*/i, '') : sql;
}

/** Runs a script in a database that is being filled. */
export async function fillFromScript(
  draft: Copy,
  script: Script,
  now: string | undefined,
  signal?: AbortSignal,
): Promise<void> {
  const address = draft.server.addressOf(draft.name);
  if (now) await briefly(address, signal, rewriteSchema);
  await withExtensions(draft, statementsOf(script), signal, (replacements) => {
    const rewrite = (statement: Statement): string | undefined => {
      if (replacements.has(statement.offset)) return replacements.get(statement.offset);
      const sql = forCopy(statement);
      return sql && sqlAt(sql, now);
    };
    return runScript(draft.server.program('psql'), address, script, { rewrite, before: setTime(now), signal });
  });
  await briefly(address, signal, async (session) => {
    await refuseHiddenRows(session);
    if (await hasTables(session)) return;
    const end = script.text.trimEnd().length;
    throw scriptError(script, end, t`The setup script creates no table. Add a CREATE TABLE statement.`);
  });
}

/** Makes the draft a clone of a copy, with the rows of its snapshot and without capture. */
export async function cloneStart({ server, name }: Copy, of: Copy, signal?: AbortSignal): Promise<void> {
  await server.create(name, { template: of.name });
  await briefly(server.addressOf(name), signal, async (session) => {
    const position = (await session.query(readPosition)).rows[0]?.[0] ?? '';
    await move(session, await Catalog.read(session), position, dataOn(undefined));
    await session.batch(`${resetSequences}; DROP SCHEMA ${ownSchema} CASCADE`);
  });
}
