import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { quoteIdentifier } from '../../sql/tokens';
import type { Address } from '../connection/address';
import { isServerError } from '../connection/errors';
import type { Session } from '../connection/session';
import { briefly, type Copy } from './copies';

/** These need a superuser, yet only compute. Any other that needs one is left out, since it may reach the outside. */
const harmless = new Set(
  `address_standardizer address_standardizer_data_us autoinc bloom dict_xsyn earthdistance h3 h3_postgis hll
  insert_username intagg ip4r moddatetime pg_bigm pg_hashids pg_jsonschema pg_uuidv7 pgrouting postgis postgis_sfcgal
  postgis_topology prefix refint roaringbitmap rum semver tdigest unit vector vectorscale`.split(/\s+/),
);

/** Debian's names, where they are not the extension's own. */
const packages: Record<string, string> = { vector: 'pgvector', postgis: 'postgis-3', postgis_topology: 'postgis-3' };

export function isHarmless(name: string): boolean {
  return harmless.has(name);
}

/** These are left out even where a server lets any role create them. */
export function reachesOutside(name: string): boolean {
  return /^(?:dblink|http|pg_cron|pg_net|aws_\w+|\w+_fdw|wrappers|pl\w+u)$/.test(name);
}

/** By name, for each extension that a server has installed, whether it is trusted. */
export async function availableOn(session: Session): Promise<Map<string, boolean>> {
  const { rows } = await session.query(`SELECT name, trusted OR NOT superuser FROM pg_available_extension_versions
    JOIN pg_available_extensions USING (name) WHERE version = default_version`);
  return new Map(rows.map(([name, isTrusted]) => [String(name), isTrusted === 't']));
}

export function missingExtension(name: string, major: number): UserError {
  const debian = `postgresql-${major}-${packages[name] ?? name.replaceAll('_', '-')}`;
  return new UserError(
    () =>
      t`The database needs the extension ${name}, and the server for copies lacks it. Install it for PostgreSQL ${major} (on Debian, look for ${debian}), or set database.scratchUrlEnv to a server that has it.`,
  );
}

export function mayNotCreate(name: string): string {
  return t`The role for copies may not create the extension ${name}. Let database.scratchUrlEnv name a role that may, or remove that key to use a private server.`;
}

export function creationOf(name: string, schema: string | undefined): string {
  return `CREATE EXTENSION IF NOT EXISTS ${quoteIdentifier(name)} ${schema ? `SCHEMA ${quoteIdentifier(schema)}` : ''}`;
}

/** The owner gets every right to what the admin then creates, since an extension's tables are filled and captured too. */
export function sharingWith({ user = '' }: Address): string {
  return ['TABLES', 'SEQUENCES', 'SCHEMAS']
    .map((objects) => `ALTER DEFAULT PRIVILEGES GRANT ALL ON ${objects} TO ${quoteIdentifier(user)}`)
    .join(';');
}

/** Only a harmless one is created with more rights than the copy's owner has. */
export async function createExtension(
  { server, name: database }: Copy,
  { name, schema }: { name: string; schema: string },
  signal?: AbortSignal,
): Promise<void> {
  const owner = server.addressOf(database);
  const [address, first] = isHarmless(name) ? [server.adminAddressOf(database), sharingWith(owner)] : [owner, ''];
  await briefly(address, signal, (session) => session.batch(`${first}; ${creationOf(name, schema)}`)).catch(
    (error: unknown) => {
      if (!isServerError(error)) throw error;
      throw new UserError(() =>
        error.code === '42501'
          ? mayNotCreate(name)
          : t`The extension ${name} cannot be created in the copy (${error.message}). Check how it is installed on the server for copies.`,
      );
    },
  );
}
