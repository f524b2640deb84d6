import { existsSync } from 'node:fs';
import { isIP } from 'node:net';
import { userInfo } from 'node:os';
import { resolve } from 'node:path';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { parseConnectionString } from './connection-string';
import { checked, type Keywords, keywordsIn } from './keywords';
import { defaultFiles, defaultHost, passwordIn, readService, systemRoots } from './libpq-files';

export interface Surroundings {
  environment?: NodeJS.ProcessEnv;
  /** What the text's own relative paths start from. */
  folder?: string;
}

const tlsFiles = ['sslrootcert', 'sslcrl', 'sslcert', 'sslkey'] as const;

/** As in psql: the text comes first, then its service, then the PG variables, then the defaults. */
export function resolveAddress(text: string, { environment = process.env, folder = '.' }: Surroundings = {}): Keywords {
  const { service = environment.PGSERVICE, ...written } = parseConnectionString(text);
  const inherited = { ...keywordsIn(environment), ...(service ? readService(service, environment) : {}) };
  const given = checked({ ...withFullPaths(inherited, '.'), ...withFullPaths(written, folder) });
  const user = given.user ?? accountName();
  const address = { ...given, ...serversOf(given), user, dbname: given.dbname ?? user };
  return withPassword(withTls(address, environment), environment);
}

/** One address for each of its servers, in the order in which they are tried. */
export function targetsOf(address: Keywords): Keywords[] {
  const [ports, numbers] = [(address.port ?? '5432').split(','), address.hostaddr?.split(',')];
  return (address.host ?? '')
    .split(',')
    .map((host, at) => ({ ...address, host, port: ports[at] ?? ports[0] ?? '', hostaddr: numbers?.[at] ?? '' }));
}

function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    throw new UserError(t`The URL names no user, and this account has no name. Put a user in the URL, or set PGUSER.`);
  }
}

function withFullPaths(keywords: Keywords, folder: string): Keywords {
  const paths = [...tlsFiles, 'passfile'].filter((key) => keywords[key] && keywords[key] !== 'system');
  return { ...keywords, ...Object.fromEntries(paths.map((key) => [key, resolve(folder, keywords[key] ?? '')])) };
}

function serversOf({ host, hostaddr, port = '' }: Keywords): Keywords {
  const [hosts, numbers] = [(host ?? hostaddr ?? '').split(','), hostaddr?.split(',')];
  const ports = port.split(',').map((each) => each.trim() || '5432');
  if ((numbers && numbers.length !== hosts.length) || (ports.length > 1 && ports.length !== hosts.length))
    throw new UserError(t`The lists of host, hostaddr and port differ in length. Give one of each for every server.`);
  if (!ports.every((each) => /^\d+$/.test(each) && Number(each) >= 1 && Number(each) <= 65535))
    throw new UserError(t`The port is not a number from 1 to 65535. Correct it in the URL, or in PGPORT.`);
  if (numbers?.some((each) => each && !isIP(each)))
    throw new UserError(t`hostaddr is not an IP address. Correct it, or give the name as host.`);
  return {
    host: hosts.map((each, at) => each || numbers?.[at] || defaultHost()).join(),
    port: ports.map(Number).join(),
  };
}

function withTls(given: Keywords, environment: NodeJS.ProcessEnv): Keywords {
  const address = { ...given };
  if (address.sslrootcert === 'system') {
    address.sslmode ??= 'verify-full';
    // Anyone can get a public authority to sign a certificate for some other name.
    if (address.sslmode !== 'verify-full')
      throw new UserError(t`sslrootcert=system is safe only with sslmode=verify-full. Set that, or name a file.`);
    address.sslrootcert = systemRoots(environment) ?? 'system';
  }
  if (address.sslnegotiation === 'direct' && !/^(require|verify)/.test(address.sslmode ?? ''))
    throw new UserError(t`sslnegotiation=direct needs sslmode=require or stronger. Set that, or remove the option.`);
  if (address.sslmode === 'disable') return address;
  const defaults = defaultFiles(environment);
  for (const key of tlsFiles) if (existsSync(defaults[key])) address[key] ??= defaults[key];
  if (address.sslcertmode === 'disable') delete address.sslcert;
  return address;
}

/** The file itself is kept only where its passwords differ from server to server. */
function withPassword({ passfile: named, ...address }: Keywords, environment: NodeJS.ProcessEnv): Keywords {
  if (address.password) return address;
  const passfile = named ?? defaultFiles(environment).passfile;
  const [password, ...others] = new Set(targetsOf(address).map((target) => passwordIn(passfile, target)));
  if (others.length > 0) return { ...address, passfile };
  return password ? { ...address, password } : address;
}
