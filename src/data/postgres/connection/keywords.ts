import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';

export type Keywords = Record<string, string>;

/** The keywords that an address keeps, each with its variable. The last two are settings that libpq also reads. */
export const variables: Keywords = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  passfile: 'PGPASSFILE',
  options: 'PGOPTIONS',
  application_name: 'PGAPPNAME',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
  channel_binding: 'PGCHANNELBINDING',
  sslmode: 'PGSSLMODE',
  sslnegotiation: 'PGSSLNEGOTIATION',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslcertmode: 'PGSSLCERTMODE',
  sslsni: 'PGSSLSNI',
  ssl_min_protocol_version: 'PGSSLMINPROTOCOLVERSION',
  ssl_max_protocol_version: 'PGSSLMAXPROTOCOLVERSION',
  timezone: 'PGTZ',
  datestyle: 'PGDATESTYLE',
};

/** These are read only to be refused, unless they ask for nothing. */
const unsupported: Record<string, { variable?: string; harmless?: RegExp }> = {
  gssencmode: { variable: 'PGGSSENCMODE', harmless: /^(disable|prefer)$/ },
  require_auth: { variable: 'PGREQUIREAUTH' },
  requirepeer: { variable: 'PGREQUIREPEER' },
  sslcrldir: { variable: 'PGSSLCRLDIR' },
  sslcertmode: { variable: 'PGSSLCERTMODE', harmless: /^(disable|allow)$/ },
  min_protocol_version: { variable: 'PGMINPROTOCOLVERSION', harmless: /^3\.0$/ },
  replication: { harmless: /^(0|false|off|no)$/ },
  sslidentity: {},
};

/** Tuning, of libpq and of the drivers and ORMs that share a URL with Spotter. None bears on safety or on results. */
const ignored = new Set(
  `client_encoding fallback_application_name keepalives keepalives_idle keepalives_interval keepalives_count
  tcp_user_timeout load_balance_hosts sslcompression krbsrvname gsslib gssdelegation max_protocol_version
  pgbouncer connection_limit pool_timeout socket_timeout statement_cache_size max_connection_lifetime
  max_idle_connection_lifetime prepared_statement_cache_size prepare_threshold prepareThreshold async_fallback
  uselibpqcompat statement_timeout query_timeout lock_timeout idle_in_transaction_session_timeout idle_timeout
  max max_lifetime prepare pool pool_size pool_mode timeout encoding charset serverVersion reconnect
  prepared_statements checkout_timeout conn_max_age pool_max_conns pool_min_conns pool_max_conn_lifetime
  pool_max_conn_idle_time default_query_exec_mode statement_cache_capacity binary_parameters supa
  ApplicationName`.split(/\s+/),
);

const tlsVersions = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'];
const choices: Record<string, string[]> = {
  sslmode: ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'],
  sslnegotiation: ['postgres', 'direct'],
  channel_binding: ['disable', 'prefer', 'require'],
  target_session_attrs: ['any', 'read-write', 'read-only', 'primary', 'standby', 'prefer-standby'],
  ssl_min_protocol_version: tlsVersions,
  ssl_max_protocol_version: tlsVersions,
};

const sslModes: Keywords = { true: 'require', 1: 'require', false: 'disable', 0: 'disable', 'no-verify': 'require' };

/** What was written, with other drivers' words put into libpq's. An unknown word could be a misspelt `sslmode`. */
export function inLibpqWords(written: [string, string][]): Keywords {
  const found: Keywords = {};
  for (const [key, value] of written) {
    if (key === 'ssl' || key === 'sslmode')
      found.sslmode = Object.hasOwn(sslModes, value) ? `${sslModes[value]}` : value;
    else if (key === 'requiressl') found.sslmode = value === '1' ? 'require' : 'prefer';
    else if (key === 'schema') found.search_path = `"${value.replaceAll('"', '""')}"`;
    else if (key === 'currentSchema') found.search_path = value;
    else if (key === 'TimeZone') found.timezone = value;
    else if (isKnown(key)) found[key] = value;
    else if (!ignored.has(key))
      throw new UserError(t`Spotter does not know the connection option "${key}". Correct it, or remove it.`);
  }
  const { sslaccept, ...rest } = found;
  return sslaccept === 'strict' ? { sslrootcert: 'system', ...rest, sslmode: 'verify-full' } : rest;
}

function isKnown(key: string): boolean {
  const others = ['service', 'sslpassword', 'search_path', 'sslaccept'];
  return Object.hasOwn(variables, key) || Object.hasOwn(unsupported, key) || others.includes(key);
}

export function keywordsIn(environment: NodeJS.ProcessEnv): Keywords {
  const found: Keywords = environment.PGREQUIRESSL === '1' ? { sslmode: 'require' } : {};
  for (const key of Object.keys({ ...variables, ...unsupported })) {
    const value = environment[variables[key] ?? unsupported[key]?.variable ?? ''];
    if (value) found[key] = value;
  }
  return found;
}

/** Without the keywords that say nothing. No value is quoted in an error, since it could be a stray password. */
export function checked(keywords: Keywords): Keywords {
  const given = Object.entries(keywords).filter(([, value]) => value !== '');
  for (const [key, value] of given) {
    const [refusal, allowed] = [unsupported[key], choices[key]];
    if (refusal && !refusal.harmless?.test(value)) {
      const option = refusal.variable ? `${key} (${refusal.variable})` : key;
      throw new UserError(
        t`Spotter cannot do what the connection option ${option} asks, so it has not connected. Remove the option if you can do without it.`,
      );
    }
    if (allowed && !allowed.includes(value))
      throw new UserError(t`The connection option ${key} has a wrong value. Use one of: ${allowed.join(', ')}.`);
  }
  if (!/^\s*(-?\d+)?\s*$/.test(keywords.connect_timeout ?? ''))
    throw new UserError(t`The connection option connect_timeout is a whole number of seconds. Correct it.`);
  return Object.fromEntries(given.filter(([key]) => key in variables || !(key in unsupported)));
}
