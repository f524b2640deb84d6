import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { codeOf, messageOf, UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import type { Address } from '../../connection/address';
import { isServerError } from '../../connection/errors';
import { Session } from '../../connection/session';
import type { ServerKind } from '../link';
import { serversFolder } from '../notes';
import { dropOwner, prepareOwner } from '../owner-role';
import { clientPrograms, type Need, oldestForCopies } from '../programs/programs';

interface Scratch {
  variable: string;
  prefix: string;
  /** For the password of the copies' owner. */
  secret: string;
  address(): Promise<Address>;
}

/** From this version on, dumps set `transaction_timeout`, which older servers refuse. */
const firstWithNewDumps = 17;

/** Each variable has its own, since two may name one server, and a claim shows only in the database where it was made. */
export function prefixOf(id: string, variable: string, isTemporary = false): string {
  const digest = createHash('sha256').update(`${id} ${variable}`).digest('hex');
  return `spotter_${isTemporary ? 'tmp' : ''}${digest.slice(0, 12)}_`;
}

/** The note by which clean-up knows that a scratch server has been used. */
export function scratchNoteFile(snapshotFolder: string, variable: string): string {
  return join(serversFolder(snapshotFolder), `scratch-${encodeURIComponent(variable)}.json`);
}

export function variableIn(noteName: string): string | undefined {
  return decodeURIComponent(/^scratch-(.+)\.json$/.exec(noteName)?.[1] ?? '') || undefined;
}

/** The programs must be able both to dump a copy there and to restore one. */
export function programsFor(major: number): Need {
  return { programs: clientPrograms, from: major, to: major < firstWithNewDumps ? firstWithNewDumps - 1 : undefined };
}

export function tooOld(variable: string, major: number, needed: number): UserError {
  return new UserError(
    () =>
      t`The server that ${variable} names is PostgreSQL ${major}, and this copy needs ${needed} or later. Name a newer server, or remove scratchUrlEnv to use a private one.`,
  );
}

export function scratchKind(scratch: Scratch): ServerKind {
  return {
    prefix: scratch.prefix,
    async connect() {
      const admin = await scratch.address();
      return { admin, session: await Session.open(admin) };
    },
    async prepare(session, admin, major) {
      if (major < oldestForCopies) throw tooOld(scratch.variable, major, oldestForCopies);
      if (session.isPooled)
        throw new UserError(
          () => t`${scratch.variable} names a connection pooler, which does not keep locks. Name the server itself.`,
        );
      const [role] = await session.objects<Role>(ownRole);
      if (!role) throw new Error('A session always has a role.');
      if (role.isStandby)
        throw new UserError(
          () => t`The server that ${scratch.variable} names is a read-only standby. Name one that can be written to.`,
        );
      if (role.isSuperuser) return ownerUnder(session, admin, scratch);
      await requireRights(session, role, scratch.variable);
      return { ...admin, user: role.name };
    },
  };
}

interface Role {
  name: string;
  quoted: string;
  isSuperuser: boolean;
  mayCreate: boolean;
  isStandby: boolean;
}

const ownRole = `SELECT rolname AS name, quote_ident(rolname) AS quoted, rolsuper AS "isSuperuser",
  rolcreatedb AS "mayCreate", pg_is_in_recovery() AS "isStandby" FROM pg_roles WHERE rolname = session_user`;

/** Only that setting stops cascades during a rewind. It is tried, since hosted services grant it in ways of their own. */
async function requireRights(session: Session, { quoted, mayCreate }: Role, variable: string): Promise<void> {
  const mayRewind = await session.query(`SELECT set_config('session_replication_role', 'replica', true)`).then(
    () => true,
    (error: unknown) => (isServerError(error) ? false : Promise.reject(error)),
  );
  const grants = [
    ...(mayCreate ? [] : [`ALTER ROLE ${quoted} CREATEDB;`]),
    ...(mayRewind ? [] : [`GRANT SET ON PARAMETER session_replication_role TO ${quoted};`]),
  ].join(' ');
  if (grants)
    throw new UserError(
      () =>
        t`The role in ${variable} lacks the rights to make and rewind copies. Remove scratchUrlEnv to use a private server, or have a superuser run: ${grants}`,
    );
}

/** SQL that ran as a superuser could reach the server's files and other databases. */
async function ownerUnder(session: Session, admin: Address, { variable, prefix, secret }: Scratch): Promise<Address> {
  const owner = await prepareOwner(session, admin, prefix, secret);
  try {
    // That there is no such database is told only to a role that has been let in.
    await (await Session.open({ ...owner, dbname: prefix })).close();
  } catch (error) {
    if (!/^28/.test(codeOf((error as Error).cause) ?? '')) return owner;
    await dropOwner(session, prefix).catch(() => undefined);
    throw new UserError(
      () =>
        t`The role in ${variable} is a superuser, so copies get an owner of their own, whom the server does not let in (${messageOf(error)}). Allow it in pg_hba.conf, or name a role that is no superuser.`,
    );
  }
  return owner;
}
