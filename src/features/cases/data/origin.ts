import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Agent } from '../../../core/agent';
import { type DataState, dataOn, defaultEngine, type StartingSnapshot } from '../../../core/log/data-state';
import { isServer } from '../../../core/ports/database-source';
import type { DataQueries } from '../../../core/ports/engine';
import type { CaseAgent } from '../run/case-agent';

/** A conversation's starting data, the engine that has it, and today's agent. */
export interface Origin {
  agent: Agent;
  database: DataQueries;
  state: DataState;
}

/** `from` has the conversation's data. The agent's own database need not be there, unless the conversation was live. */
export async function originOf(
  caseAgent: CaseAgent,
  snapshot: StartingSnapshot | undefined,
  from: DataQueries,
  signal: AbortSignal,
): Promise<Origin> {
  const [{ database }, own, state] = [caseAgent, await caseAgent.ownSource(), dataOn(snapshot)];
  if (!snapshot) return { agent: await caseAgent.agentOn(undefined), database, state };
  if (own && snapshot.engine !== (own.engine ?? defaultEngine))
    throw new UserError(
      t`This conversation is on another kind of database than the agent is now. Ask again in a new conversation, and save that.`,
    );
  if (snapshot.isLive) return onNewCopy(caseAgent, signal);
  if (!isServer(own)) {
    await database.importSnapshot(snapshot, from);
    return { agent: await caseAgent.agentOn(await database.exportSnapshot(snapshot)), database, state };
  }
  // All of a server's data is dumped and loaded only if there is no other way to check the agent.
  const agent = await caseAgent
    .agentOn(undefined)
    .catch(async () => caseAgent.agentOn(await from.exportSnapshot(snapshot)));
  return { agent, database: from, state };
}

/** The copy is the case's own, so the conversation stays live. */
async function onNewCopy(caseAgent: CaseAgent, signal: AbortSignal): Promise<Origin> {
  const agent = await caseAgent.agentOn(undefined);
  const { data } = await caseAgent.startOn(undefined, undefined, { need: 'fresh', signal }).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(
      `${error.message}\n${t`A saved case needs that copy for its data. Or write the case in the cases file with no "data" and no "now": it then reads the database itself, at any size.`}`,
    );
  });
  return { agent, database: caseAgent.database, state: dataOn(data) };
}
