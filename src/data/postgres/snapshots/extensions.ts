import { codeOf, messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { nameOf, quoteIdentifier } from '../../sql/tokens';
import { isServerError } from '../connection/errors';
import type { Session } from '../connection/session';
import { tokenize } from '../dialect/tokenizer';
import { briefly, type Copy } from './copies';
import type { Statement } from './script/statements';

/** These need a superuser, yet only compute. Any other that needs one is left out, since it may reach the outside. */
const harmless = new Set(
  `address_standardizer address_standardizer_data_us autoinc bloom dict_xsyn earthdistance h3 h3_postgis hll
  insert_username intagg ip4r moddatetime pg_bigm pg_hashids pg_jsonschema pg_uuidv7 pgrouting postgis postgis_sfcgal
  postgis_topology prefix refint roaringbitmap rum semver tdigest unit vector vectorscale`.split(/\s+/),
);
/** Left out even where a server lets any role create them. */
const reachesOutside = /^(?:dblink|http|pg_cron|pg_net|aws_\w+|\w+_fdw|wrappers|pl\w+u)$/;

/** Debian's names, where they are not the extension's own. */
const packages: Record<string, string> = { vector: 'pgvector', postgis: 'postgis-3', postgis_topology: 'postgis-3' };

/** `isTrusted`: PostgreSQL lets a database's owner create it. */
export function belongsInCopy(name: string, isTrusted: boolean): boolean {
  return harmless.has(name) || (isTrusted && !reachesOutside.test(name));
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

/** A harmless one gets the rights that the copy's owner lacks. The owner may write to its tables, as capture needs. */
export async function createExtension(
  { server, name: database }: Copy,
  { name, schema }: { name: string; schema?: string },
  signal?: AbortSignal,
): Promise<void> {
  const owner = server.addressOf(database);
  const [quoted, user] = [quoteIdentifier(name), quoteIdentifier(owner.user ?? '')];
  const [address, cascade] = harmless.has(name) ? [server.adminAddressOf(database), 'CASCADE'] : [owner, ''];
  await briefly(address, signal, async (session) => {
    if (schema && schema !== 'pg_catalog')
      await session.query(`CREATE SCHEMA IF NOT EXISTS ${quoteIdentifier(schema)} AUTHORIZATION ${user}`);
    await session.query(
      `CREATE EXTENSION IF NOT EXISTS ${quoted} ${schema ? `SCHEMA ${quoteIdentifier(schema)}` : ''} ${cascade}`,
    );
    const { rows } = await session.query(
      `SELECT objid::regclass FROM pg_depend JOIN pg_extension e ON e.oid = refobjid JOIN pg_class c ON c.oid = objid
      WHERE classid = 'pg_class'::regclass AND deptype = 'e' AND extname = $1 AND relkind IN ('r', 'S')`,
      [name],
    );
    if (rows.length > 0) await session.query(`GRANT ALL ON ${rows.join()} TO ${user}`);
  }).catch((error: unknown) => {
    if (!isServerError(error)) throw error;
    throw new UserError(() =>
      codeOf(error) === '42501'
        ? t`The role for copies may not create the extension ${name}. Let database.scratchUrlEnv name a role that may, or remove that key to use a private server.`
        : t`The extension ${name} cannot be created in the copy (${messageOf(error)}). Check how it is installed on the server for copies.`,
    );
  });
}

/** Creates ahead those of a script's extensions that its role could not. True if there were any. */
export async function createForScript(draft: Copy, statements: Statement[], signal?: AbortSignal): Promise<boolean> {
  if (statements.length === 0) return false;
  const available = await briefly(draft.server.addressOf(draft.name), signal, availableOn);
  const wanted = statements.map(extensionIn);
  const missing = wanted.find(({ name }) => !available.has(name));
  if (missing) throw missingExtension(missing.name, draft.server.major);
  if (!wanted.some(({ name }) => harmless.has(name) && !available.get(name))) return false;
  // The trusted ones too, so that one which another needs is in the schema that the script gives it.
  for (const each of wanted)
    if (belongsInCopy(each.name, available.get(each.name) ?? false)) await createExtension(draft, each, signal);
  return true;
}

function extensionIn({ sql, outline }: Statement): { name: string; schema?: string } {
  const words = tokenize(sql).map((token) => (token.kind === 'word' ? token.text.toLowerCase() : nameOf(token)));
  const [name = '', ...rest] = words.slice(outline.includes(' IF NOT EXISTS ') ? 5 : 2);
  return { name, schema: rest.includes('schema') ? rest[rest.indexOf('schema') + 1] : undefined };
}
