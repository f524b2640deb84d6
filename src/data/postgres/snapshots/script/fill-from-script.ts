import { t } from '../../../../base/l10n';
import { dataOn } from '../../../../core/log/data-state';
import { resetSequences } from '../../branch/capture';
import { move, readPosition } from '../../branch/move';
import { Catalog, ownSchema } from '../../catalog/catalog';
import { setTime, sqlAt } from '../../clock/clock';
import { rewriteSchema } from '../../clock/install';
import { briefly, type Copy } from '../copies';
import { createForScript } from '../extensions';
import { hasTables, refuseHiddenRows } from '../source/preflight';
import { namesRoles, runScript } from './run-script';
import { type Script, type Statement, scriptError, statementsOf } from './statements';

/** A copy has one role, which owns everything, and it publishes nothing. */
const notForCopies = [
  namesRoles,
  /^(?:CREATE|ALTER|DROP) (?:ROLE|USER|GROUP|POLICY|PUBLICATION|EVENT TRIGGER)\b/,
  /^(?:SET|RESET) (?:LOCAL |SESSION )?(?:ROLE|SESSION AUTHORIZATION|DEFAULT_TABLESPACE)\b/,
  /^COMMENT ON (?:EXTENSION|POLICY|PUBLICATION|EVENT TRIGGER|SCHEMA PUBLIC)\b/,
];

/** Runs a script in a database that is being filled. */
export async function fillFromScript(
  draft: Copy,
  script: Script,
  now: string | undefined,
  signal?: AbortSignal,
): Promise<void> {
  const address = draft.server.addressOf(draft.name);
  const extensions = statementsOf(script).filter(({ outline }) => outline.startsWith('CREATE EXTENSION '));
  const hasMadeAhead = await createForScript(draft, extensions, signal);
  const rewrite = ({ outline, sql }: Statement): string | undefined => {
    if (notForCopies.some((pattern) => pattern.test(outline))) return undefined;
    const owned = /^CREATE SCHEMA .+ AUTHORIZATION \S+$/.test(outline)
      ? sql.replace(/\sAUTHORIZATION\s[\s\S]*/i, '')
      : sqlAt(sql, now);
    return hasMadeAhead ? owned.replace(/^CREATE\s+(?:EXTENSION|SCHEMA)\b(?!\s+IF\s)/i, '$& IF NOT EXISTS') : owned;
  };
  if (now) await briefly(address, signal, rewriteSchema);
  await runScript(draft.server.program('psql'), address, script, { before: setTime(now), rewrite, signal });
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
