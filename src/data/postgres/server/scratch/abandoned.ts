/* What is left on a scratch server by snapshot folders that no longer exist. */
import { createHash } from 'node:crypto';
import { realpath, stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import type { Session } from '../../connection/session';
import { type Databases, dropDatabase } from '../databases';
import { dropOwner, ownerRoleOf } from '../owner-role';

/**
 * The comment on a folder's databases. A `.spotter` that is deleted and made again has a new prefix and the same label.
 * A new project at the path of one that was moved away has another inode, and so another label.
 */
export async function labelOf(snapshotFolder: string, agentFolder: string, variable: string): Promise<string> {
  const { ino } = await stat(agentFolder, { bigint: true });
  const place = [hostname(), await realpath(snapshotFolder), ino, variable];
  return `Spotter ${createHash('sha256').update(place.join('\n')).digest('hex').slice(0, 16)}`;
}

/** The folder may have been moved since its databases were made. */
export async function relabel({ link, prefix }: Databases, label: string): Promise<void> {
  const stale = await link.query(
    `SELECT quote_ident(datname) FROM pg_database
    WHERE datname ^@ $1 AND shobj_description(oid, 'pg_database') IS DISTINCT FROM $2`,
    [prefix, label],
  );
  for (const [name] of stale) await link.query(`COMMENT ON DATABASE ${name} IS '${label}'`);
}

/** The prefixes with a database that meets the condition, and on which no session, in any database, has the lock. */
const unattended = (condition: string): string => `
  SELECT DISTINCT prefix FROM pg_database d, substring(datname FROM '^spotter_(?:tmp)?[0-9a-f]{12}_') prefix
  WHERE ${condition} AND pg_get_userbyid(datdba) IN (session_user, prefix || 'owner') AND pg_has_role(datdba, 'USAGE')
    AND prefix IS NOT NULL AND NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory'
      AND (classid::bigint << 32 | objid::bigint) = hashtextextended(prefix, 0))`;

/** Drops what a temporary folder's cleaner could not, as when its computer was switched off. Resolves to their sizes. */
export function dropTemporary(server: Databases): Promise<number[]> {
  return dropWhere(server, `prefix ^@ 'spotter_tmp'`, []);
}

/** Drops the databases of the folders that stood in this one's place before. Resolves to their sizes. */
export async function dropEarlier(server: Databases): Promise<number[]> {
  const { label, prefix } = server;
  return label
    ? dropWhere(server, `shobj_description(d.oid, 'pg_database') = $1 AND prefix <> $2`, [label, prefix])
    : [];
}

async function dropWhere(server: Databases, condition: string, values: string[]): Promise<number[]> {
  const sizes: number[] = [];
  for (const [prefix] of await server.link.query(unattended(condition), values))
    if (prefix) sizes.push(...(await server.asAdmin((session) => dropAllUnder(session, prefix))));
  return sizes;
}

export async function dropAllUnder(session: Session, prefix: string): Promise<number[]> {
  const { rows } = await session.query(
    `SELECT datname, pg_database_size(oid) FROM pg_database
    WHERE datname ~ ('^' || $1 || '[a-z0-9_]+$') AND pg_get_userbyid(datdba) IN (session_user, $2)`,
    [prefix, ownerRoleOf(prefix)],
  );
  for (const [name] of rows) await dropDatabase(session, name ?? '');
  await dropOwner(session, prefix);
  return rows.map(([, bytes]) => Number(bytes));
}
