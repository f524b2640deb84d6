/* The sessions that a user's code has on its clone. They are the owner's, as Spotter's own is, and so can be ended. */
import type { Session } from '../connection/session';

const conditions = {
  all: 'true',
  /** A transaction that has only read has no id. Some drivers always leave one open, and it is in nobody's way. */
  writing: `backend_xid IS NOT NULL OR state = 'idle in transaction (aborted)'`,
  running: `state = 'active'`,
};

function clientsThatAre(kind: keyof typeof conditions): string {
  return `pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
    AND backend_type = 'client backend' AND (${conditions[kind]})`;
}

export async function hasClient(session: Session, kind: 'writing' | 'running'): Promise<boolean> {
  return (await session.query(`SELECT 1 FROM ${clientsThatAre(kind)} LIMIT 1`)).rows.length > 0;
}

/** The server goes on with a killed program's statement, and could still commit it. */
export async function endClients(session: Session): Promise<void> {
  // All are told first, since each wait takes a tenth of a second.
  await session.batch(`SELECT pg_terminate_backend(pid) FROM ${clientsThatAre('all')}`);
  await session.batch(`SELECT pg_terminate_backend(pid, 10000) FROM ${clientsThatAre('all')}`);
}
