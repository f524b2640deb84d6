import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { BadFile, errorsAmong } from '../../../base/problems';
import type { Agent } from '../../../core/agent';
import { dataOn } from '../../../core/log/data-state';
import { isServer } from '../../../core/ports/database-source';
import type { DataAtPlace } from '../../../views/data/data-at-place';
import type { AgentHandle } from '../agents/agent-handle';

/** Less than the store leaves alone a snapshot that no conversation uses. */
const keptMs = 20_000;

/** The user's own database, for when no conversation is shown. A server is read live, so that looking takes no copy. */
export class SourceData {
  private onServer: { agent: Agent; moment: Promise<DataAtPlace>; until: number } | undefined;

  async moment(handle: AgentHandle): Promise<DataAtPlace> {
    // What is known of a server stands for a while, or each redraw would ask it again.
    const { agent, problems, isServerFault } = await handle.checked();
    if (isServerFault) throw new BadFile(errorsAmong(problems));
    if (!agent || !isServer(agent.database)) return momentOf(handle, await handle.controller.agent());
    if (this.onServer?.agent !== agent)
      this.onServer = { agent, moment: momentOf(handle, agent), until: Date.now() + keptMs };
    return this.onServer.moment;
  }

  /** True when a moment that was handed out must be asked for again. */
  dropExpired(): boolean {
    const isExpired = this.onServer !== undefined && Date.now() > this.onServer.until;
    if (isExpired) this.onServer = undefined;
    return isExpired;
  }
}

async function momentOf({ controller }: AgentHandle, agent: Agent): Promise<DataAtPlace> {
  const { database, program } = agent;
  const snapshot = await controller.takeSnapshot(agent, { need: 'reading' });
  if (!snapshot && program)
    throw new UserError(t`The first SQLite file that the program opens in its folder will appear here.`);
  if (!snapshot || !database)
    throw new UserError(
      t`This agent has no database. Name a SQLite file or a PostgreSQL URL under "database" in its file.`,
    );
  const data = dataOn(snapshot);
  if (snapshot.isLive) return { data, label: t`${database.name}, as it is now` };
  if (isServer(database))
    return { data, label: t`What the setup script makes, which the next conversation starts from` };
  return { data, label: t`The database file, which the next conversation starts from` };
}
