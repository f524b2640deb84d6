import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { inLibpqWords, type Keywords } from './keywords';

/** Where libpq looks for each file that an address does not name. */
export function defaultFiles(environment: NodeJS.ProcessEnv, platform = process.platform) {
  const isWindows = platform === 'win32';
  const home = isWindows ? join(environment.APPDATA ?? homedir(), 'postgresql') : environment.HOME || homedir();
  const tls = isWindows ? home : join(home, '.postgresql');
  return {
    services: join(home, '.pg_service.conf'),
    passfile: join(home, isWindows ? 'pgpass.conf' : '.pgpass'),
    sslrootcert: join(tls, 'root.crt'),
    sslcrl: join(tls, 'root.crl'),
    sslcert: join(tls, 'postgresql.crt'),
    sslkey: join(tls, 'postgresql.key'),
  };
}

/** libpq has this built in. The packages of Linux distributions use the first folder, and other builds /tmp. */
export function defaultHost(platform = process.platform, exists: (path: string) => boolean = existsSync): string {
  if (platform === 'win32') return 'localhost';
  return exists('/var/run/postgresql') ? '/var/run/postgresql' : '/tmp';
}

/** The file that `sslrootcert=system` stands for. Before version 16, PostgreSQL's programs take only a file. */
export function systemRoots({ SSL_CERT_FILE }: NodeJS.ProcessEnv): string | undefined {
  const usual = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem'];
  return SSL_CERT_FILE || usual.find((path) => existsSync(path));
}

export function readService(name: string, environment: NodeJS.ProcessEnv): Keywords {
  const files = [
    environment.PGSERVICEFILE || defaultFiles(environment).services,
    join(environment.PGSYSCONFDIR || '/etc/postgresql-common', 'pg_service.conf'),
  ];
  for (const file of files) {
    const lines = linesOf(file).map((line) => line.trim());
    const start = lines.findIndex((line) => line.startsWith(`[${name}]`));
    if (start < 0) continue;
    const pairs: [string, string][] = [];
    for (const [at, line] of lines.slice(start + 1).entries()) {
      if (line.startsWith('[')) break;
      if (line === '' || line.startsWith('#')) continue;
      const [, key, value = ''] = /^(\w+)=(.*)$/.exec(line) ?? [];
      if (!key || key === 'service')
        throw new UserError(t`Line ${start + at + 2} of ${file} cannot be read. Write it as keyword=value.`);
      // The first of two lines with one keyword counts.
      pairs.unshift([key, value]);
    }
    return inLibpqWords(pairs);
  }
  throw new UserError(t`The service "${name}" is not in ${files.join(', ')}. Add it there, or correct its name.`);
}

/** The first match in a password file. libpq passes over a file that others can read. */
export function passwordIn(file: string, { host, port, dbname, user }: Keywords): string | undefined {
  const lines = linesOf(file);
  if (lines.length === 0 || (process.platform !== 'win32' && statSync(file).mode & 0o077)) return undefined;
  const wanted = [host === defaultHost() ? 'localhost' : host, port, dbname, user];
  const plain = (field = ''): string => field.replace(/\\(.)/g, '$1');
  for (const line of lines.filter((each) => !each.startsWith('#'))) {
    const fields = [...`${line}:`.matchAll(/((?:\\.|[^\\:])*):/gy)].map(([, field]) => field);
    if (fields.length >= 5 && wanted.every((value, at) => fields[at] === '*' || plain(fields[at]) === value))
      return plain(fields[4]) || undefined;
  }
  return undefined;
}

function linesOf(file: string): string[] {
  try {
    return statSync(file).isFile() ? readFileSync(file, 'utf8').split(/\r?\n/) : [];
  } catch {
    return [];
  }
}
