import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { variables } from './keywords';
import { targetsOf } from './resolve';

export { resolveAddress as parseAddress } from './resolve';

/**
 * How to reach one database, in libpq's keywords: host, port, dbname, user, password, sslmode and so on. It can also
 * have the settings `search_path`, `timezone` and `datestyle`. It is complete: no variable or file adds to it.
 */
export type Address = Readonly<Record<string, string>>;

export const defaultConnectSeconds = '15';

/** Which database it is, for logs and messages. It has no user and no password. */
export function nameOf(address: Address): string {
  const { dbname = '', hostaddr, host, options = '', user = '' } = address;
  const inOptions = (pattern: string): string | undefined =>
    [...options.matchAll(new RegExp(`(?:^|\\s)(?:-c|--)?(?:${pattern})=((?:\\\\.|\\S)*)`, 'gi'))]
      .at(-1)?.[1]
      ?.replace(/\\(.)/g, '$1');
  const marks = Object.entries({
    hostaddr: hostaddr === host ? undefined : hostaddr,
    // A hosted service can have one host for all its customers, and tell them apart by an option or the user's ending.
    tenant: inOptions('endpoint|project|reference|cluster') ?? /\.([a-z\d]{12,})$/.exec(user)?.[1],
    search_path: (address.search_path ?? inOptions('search[_-]path'))?.replace(/"([a-z_][a-z\d_]*)"|(?<=,)\s+/g, '$1'),
  }).flatMap(([key, value]) => (value ? [`${key}=${value}`] : []));
  const servers = targetsOf(address).map(serverOf).sort().join();
  return `postgres://${servers}/${dbname}${marks.length > 0 ? `?${marks.join('&')}` : ''}`;
}

/** HOST:PORT of an address that has one server. */
export function serverOf({ host = '', port }: Address): string {
  if (isSocketFolder(host)) return `${host}:${port}`;
  return isIPv6(host) ? `[${host.toLowerCase()}]:${port}` : `${host.toLowerCase()}:${port}`;
}

export function isSocketFolder(host: string): boolean {
  return /^(\/|[a-z]:[\\/])/i.test(host);
}

/** With the password, for the environment of a user's code. */
export function urlOf(address: Address): string {
  const {
    host = '',
    port,
    dbname = '',
    user = '',
    password,
    options,
    search_path,
    timezone,
    datestyle,
    ...rest
  } = address;
  const settings = Object.entries({ search_path, timezone, datestyle }).flatMap(([name, value]) =>
    value ? [`-c ${name}=${value.replace(/[\\\s]/g, '\\$&')}`] : [],
  );
  // Every driver reads a socket folder from the query, and only some from the place of the host.
  const isSocket = host.split(',').some(isSocketFolder);
  const query = Object.entries({
    ...(isSocket && { host, port }),
    ...rest,
    options: [options ?? [], settings].flat().join(' '),
  }).flatMap(([key, value]) => (value ? [`${key}=${encodeURIComponent(value)}`] : []));
  const login = encodeURIComponent(user) + (password ? `:${encodeURIComponent(password)}` : '');
  const servers = isSocket ? '' : targetsOf(address).map(serverOf).join().replaceAll('%', '%25');
  return `postgresql://${login}@${servers}/${encodeURIComponent(dbname)}${query.length > 0 ? `?${query.join('&')}` : ''}`;
}

/**
 * The whole environment in which one of PostgreSQL's programs connects there. A command line would show the password.
 * `search_path` is left out: pg_dump and pg_restore set their own, and a pooler would refuse it.
 */
export function environmentFor(address: Address): NodeJS.ProcessEnv {
  if (address.sslpassword)
    throw new UserError(
      () =>
        t`PostgreSQL's programs could get sslpassword only on a command line, where others can read it. Name a key without a passphrase in sslkey.`,
    );
  // Nothing exists below a file, and naming that keeps libpq from the user's own files.
  const none = join(process.execPath, 'none');
  const complete: Address = {
    ...{ passfile: none, sslrootcert: none, sslcrl: none, sslcert: none, sslkey: none },
    ...{ application_name: 'spotter', connect_timeout: defaultConnectSeconds },
    ...address,
  };
  return Object.fromEntries([
    ...Object.entries(process.env).filter(([name]) => !/^PG/i.test(name)),
    ...Object.entries(variables).flatMap(([key, variable]) => (complete[key] ? [[variable, complete[key]]] : [])),
  ]);
}
