import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import { lockKeys } from '../advisory-locks';
import type { Address } from '../connection/address';
import type { Session } from '../connection/session';

/** Every grant of one parameter changes the same row of the catalog, and two at once fail. */
export const lockRoles = `SELECT pg_catalog.pg_advisory_xact_lock(${lockKeys.roles})`;

/** The role that owns the databases with this prefix, where Spotter connects as a superuser. */
export const ownerRoleOf = (prefix: string): string => `${prefix}owner`;

/** Makes that role, or undoes what the user's code has done to it. Resolves to its address. */
export async function prepareOwner(session: Session, admin: Address, prefix: string, secret: string): Promise<Address> {
  const user = ownerRoleOf(prefix);
  const password = createHmac('sha256', secret).update(user).digest('hex');
  await session.batch(`
    ${lockRoles};
    DO $$ BEGIN CREATE ROLE ${user}; EXCEPTION WHEN duplicate_object THEN END $$;
    ALTER ROLE ${user} LOGIN PASSWORD '${scramVerifier(password)}';
    ALTER ROLE ${user} RESET ALL;
    GRANT SET ON PARAMETER session_replication_role TO ${user}`);
  return { ...admin, user, password };
}

export async function dropOwner(session: Session, prefix: string): Promise<void> {
  const user = ownerRoleOf(prefix);
  await session.batch(`
    ${lockRoles};
    DO $$ BEGIN
      DROP OWNED BY ${user};
      DROP ROLE ${user};
    EXCEPTION WHEN undefined_object THEN END $$`);
}

/** As in RFC 5803. The password itself would show in the log of a server that logs statements. */
function scramVerifier(password: string): string {
  const [salt, rounds] = [randomBytes(16), 4096];
  const salted = pbkdf2Sync(password, salt, rounds, 32, 'sha256');
  const keyFor = (name: string): Buffer => createHmac('sha256', salted).update(`${name} Key`).digest();
  const stored = createHash('sha256').update(keyFor('Client')).digest('base64');
  return `SCRAM-SHA-256$${rounds}:${salt.toString('base64')}$${stored}:${keyFor('Server').toString('base64')}`;
}
