import { messageOf, UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import { quoteIdentifier } from '../../../sql/tokens';
import { nameOf } from '../../connection/address';
import { isServerError } from '../../connection/errors';
import type { Session } from '../../connection/session';
import { briefly, type Copy } from '../copies';
import type { SourceFacts } from '../manifests';

/** What SQL gives, or how it is read, depends on these. */
const carried = `TimeZone DateStyle IntervalStyle timezone_abbreviations default_text_search_config lc_monetary
  lc_numeric lc_time array_nulls transform_null_equals xmlbinary xmloption`.split(/\s+/);
/** Without these, a copy would give wrong results unnoticed. */
const essential = ['search_path', 'TimeZone'];

/** The columns for a locale's name differ by version, so they are looked up in the row's JSON. */
const factsQuery = `
  SELECT current_user AS role, current_setting('search_path') AS "searchPath",
    current_setting('server_version_num')::int / 10000 AS major,
    (SELECT json_object_agg(name, reset_val ORDER BY name) FROM pg_settings WHERE name = ANY ($1)) AS settings,
    json_strip_nulls(json_build_object('encoding', pg_encoding_to_char(encoding), 'collate', datcollate, 'ctype', datctype,
      'provider', CASE columns->>'datlocprovider' WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
      'name', coalesce(columns->>'datlocale', columns->>'daticulocale'))) AS locale
  FROM pg_database d, to_json(d) columns WHERE datname = current_database()`;

/** How the source behaves for the role that is connected. */
export async function factsOf(session: Session): Promise<SourceFacts> {
  const [facts] = await session.objects<Omit<SourceFacts, 'name'>>(factsQuery, [carried]);
  if (!facts) throw new Error('The database is not in its own catalog.');
  const searchPath = facts.searchPath.replace(/"(?:[^"]|"")*"|\$user/g, (name) =>
    /^"?\$user"?$/.test(name) ? quoteIdentifier(facts.role) : name,
  );
  return { ...facts, name: nameOf(session.address), searchPath };
}

/** The application's own settings, such as `app.tenant`, but for those whose names tell of a secret. */
export async function ownSettingsOf(session: Session): Promise<Record<string, string>> {
  const { rows } = await session.query(`
    SELECT name, current_setting(name, true) FROM pg_db_role_setting, unnest(setconfig) setting, split_part(setting, '=', 1) name
    WHERE name LIKE '%.%' AND name !~* 'secret|pass|pwd|token|key|credential|url|dsn|conn'
      AND name NOT IN (SELECT name FROM pg_settings) AND current_setting(name, true) IS NOT NULL`);
  return Object.fromEntries(rows);
}

/** Makes the draft an empty database that stores, sorts and shows values as the source does. */
export async function createLike(
  { server, name }: Copy,
  { locale, searchPath, settings }: SourceFacts,
  signal?: AbortSignal,
  ownSettings: Record<string, string> = {},
): Promise<void> {
  await server.create(name, { locale });
  const address = server.adminAddressOf(name);
  await briefly(address, signal, async (session) => {
    for (const [setting, value] of Object.entries({ ...settings, ...ownSettings, search_path: searchPath })) {
      try {
        // FROM CURRENT takes a list as it stands, where a literal would be one name.
        await session.query('SELECT set_config($1, $2, false)', [setting, value]);
        await session.query(
          `ALTER DATABASE ${quoteIdentifier(address.dbname ?? '')} SET ${quoteIdentifier(setting)} FROM CURRENT`,
        );
      } catch (error) {
        if (!isServerError(error)) throw error;
        if (!essential.includes(setting)) continue;
        throw new UserError(
          () =>
            t`The server for copies refuses the database's ${setting} (${messageOf(error)}). Update its PostgreSQL, or set database.scratchUrlEnv to another server.`,
        );
      }
    }
  });
}
