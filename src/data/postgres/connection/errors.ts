import type { DatabaseError } from 'pg';
import { codeOf, messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { LoginNeeded } from '../../../core/ports/database-logins';
import { type Address, nameOf } from './address';

/** The connection ended, so the statement that was running may or may not have been done. */
export class ConnectionLost extends UserError {}

/** Why Spotter itself would not go on with a server. */
export class Refusal extends UserError {}
export class TlsFailure extends Refusal {}
export class NoPassword extends Refusal {}

/**
 * Whether the server refused a statement, as opposed to being lost: a session gives a UserError for that. The severity
 * itself is no guide, since it is in the server's language.
 */
export function isServerError(error: unknown): error is DatabaseError {
  return error instanceof Error && 'severity' in error;
}

/** A full disk or a missing grant, with the next step. Any other error is given back as it is. */
export function explained(error: unknown, address: Address): unknown {
  if (!isServerError(error)) return error;
  const [name, { user = '' }, { code, message }] = [nameOf(address), address, error];
  if (code === '53100')
    return new UserError(() => t`The disk of ${name} is full (${message}). Free some space there, then try again.`, {
      cause: error,
    });
  if (code !== '42501') return error;
  return new UserError(
    () =>
      t`The role ${user} lacks a right in ${name} (${message}). Have the owner GRANT it, or connect as a role that has it.`,
    { cause: error },
  );
}

/** The user does not run this server, and cannot check on it. */
const isPrivate = ({ user = '' }: Address): boolean => /^spotter_(owner|admin)$/.test(user);
const privateServerStopped = (): string =>
  t`Spotter's own PostgreSQL server, which holds the copy, has stopped. Your database is unchanged. Try again, which starts it. If this recurs, check the free disk space and memory.`;

export function connectionLost(address: Address, cause: unknown): ConnectionLost {
  if (isPrivate(address)) return new ConnectionLost(privateServerStopped, { cause });
  const [name, reason] = [nameOf(address), reasonOf(cause)];
  return new ConnectionLost(
    () => t`The connection to ${name} was lost (${reason}). Check that the server is running, then try again.`,
    { cause },
  );
}

/** Its `cause` has the SQLSTATE, or the system's code. */
export function cannotConnect(target: Address, cause: unknown): UserError {
  if (isPrivate(target) && /^(ECONN|57P0)/.test(codeOf(cause) ?? ''))
    return new UserError(privateServerStopped, { cause });
  const message = (): string => `${t`Spotter could not connect to ${nameOf(target)}.`} ${adviceOn(cause, target)}`;
  return new (isLoginFault(cause) ? LoginNeeded : UserError)(message, { cause });
}

/** PgBouncer has one code for all its refusals. */
function isLoginFault(cause: unknown): boolean {
  const isPoolers = codeOf(cause) === '08P01' && /authentication failed/.test(messageOf(cause));
  return cause instanceof NoPassword || codeOf(cause) === '28P01' || isPoolers;
}

function adviceOn(cause: unknown, { host = '', user = '', dbname = '' }: Address): string {
  if (cause instanceof Refusal) return messageOf(cause);
  if (isLoginFault(cause))
    return t`The server refused the password of ${user}, or has no such role. Check the user and the password.`;
  const reason = reasonOf(cause);
  switch (codeOf(cause)) {
    case 'ECONNREFUSED':
    case 'ENOENT':
      return t`No server is listening there. Start it, or check the host and the port.`;
    case 'ENOTFOUND':
    case 'EAI_AGAIN':
      return t`The host ${host} was not found. Check its spelling, and your network or VPN.`;
    case '3D000':
      return t`The server has no database named ${dbname}. Create it, or correct the name.`;
    case '28000':
      return t`The server does not let ${user} in (${reason}). Check the role's name, sslmode, and the server's pg_hba.conf.`;
    case '42501':
      return t`The role ${user} may not use this database (${reason}). Have the owner GRANT CONNECT on it.`;
    case '53300':
      return t`The server has too many connections (${reason}). Close some, or raise the limit, then try again.`;
    case '57P03':
      return t`The server is not ready (${reason}). Try again in a moment.`;
    default:
      return isServerError(cause)
        ? t`The server refused the connection (${reason}). Check the options in the URL, and the server's log.`
        : t`The connection failed (${reason}). Check the host, the port, sslmode and your network.`;
  }
}

/** OpenSSL's `reason` is its message without the source line. A failure on several IP addresses has only a code. */
function reasonOf(cause: unknown): string {
  return (cause as { reason?: string } | undefined)?.reason || messageOf(cause) || (codeOf(cause) ?? '');
}
