import { codeOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { quoteIdentifier } from '../../sql/tokens';
import type { Address } from '../connection/address';
import { isServerError } from '../connection/errors';
import { Session } from '../connection/session';
import type { CopyServer, Locale } from './copy-server';
import { type Link, noTimeLimits } from './link';
import { localeOptions, localeRefusals, plainLocale } from './locales';

const code = { inUse: '55006', missing: '3D000', taken: '42P04', notAllowed: '42501', diskFull: '53100' };
const busyTemplateMs = 120_000;

/** Copying files costs two checkpoints and a sync of each file, so it is quicker only where nothing is synced. */
const quickerStrategy = `SELECT CASE current_setting('fsync') WHEN 'on' THEN 'WAL_LOG' ELSE 'FILE_COPY' END`;

/** One that holds a lock is between two statements of a step. */
const endIdleSessions = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1 AND state = 'idle'
  AND pid NOT IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory')`;

/** FROM CURRENT, since a list such as `search_path` cannot be given back as one literal. */
const copySettings = (from: string, to: string): string => `DO $$ DECLARE setting text; name text; BEGIN
  FOR setting IN SELECT unnest(setconfig) FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase
    WHERE datname = '${from}' AND setrole = 0
  LOOP
    name := pg_catalog.split_part(setting, '=', 1);
    PERFORM pg_catalog.set_config(name, pg_catalog.substr(setting, pg_catalog.length(name) + 2), true);
    EXECUTE pg_catalog.format('ALTER DATABASE ${to} SET %I FROM CURRENT', name);
  END LOOP;
END $$`;

/** One snapshot folder's databases on a server of either kind. It stays good when that server is started again. */
export class Databases implements CopyServer {
  constructor(
    readonly link: Link,
    readonly prefix: string,
    readonly program: CopyServer['program'],
    /** The comment on each, by which a later folder can find them. */
    readonly label?: string,
  ) {}

  get major(): number {
    return this.link.connected.major;
  }

  addressOf(name: string): Address {
    return { ...this.link.connected.owner, dbname: this.fullName(name) };
  }

  adminAddressOf(name: string): Address {
    return { ...this.link.connected.admin, dbname: this.fullName(name) };
  }

  create(name: string, from: { template: string } | { locale: Locale } = { locale: plainLocale }): Promise<void> {
    const database = this.fullName(name);
    return this.asAdmin(async (session) => {
      const owner = quoteIdentifier(this.link.connected.owner.user ?? '');
      // Nobody can connect before the right to do so has been taken from PUBLIC.
      const create = `CREATE DATABASE ${database} OWNER ${owner} ALLOW_CONNECTIONS false`;
      if ('template' in from) await this.clone(session, create, this.fullName(from.template));
      else await createEmpty(session, create, from.locale);
      // A crash can lose a copy's last moves, with the record of them. A clone takes the commits of the user's code.
      const settings =
        'template' in from
          ? copySettings(this.fullName(from.template), database)
          : `ALTER ROLE ${owner} IN DATABASE ${database} SET synchronous_commit = off`;
      await session.batch(`REVOKE ALL ON DATABASE ${database} FROM PUBLIC; ALTER DATABASE ${database} ALLOW_CONNECTIONS true;
        COMMENT ON DATABASE ${database} IS '${this.label ?? ''}'; ${settings}`);
    });
  }

  rename(name: string, to: string): Promise<boolean> {
    const rename = `ALTER DATABASE ${this.fullName(name)} RENAME TO ${this.fullName(to)}`;
    return this.asAdmin((session) => succeeds(session.batch(rename), [code.missing, code.inUse, code.taken]));
  }

  drop(name: string): Promise<void> {
    const database = this.fullName(name);
    return this.asAdmin((session) => dropDatabase(session, database));
  }

  /** Without `withSizes` it reads no folder. */
  async list(withSizes = true): Promise<{ name: string; bytes: number }[]> {
    const { owner } = await this.link.ready();
    const rows = await this.link.query(
      `SELECT datname, ${withSizes ? 'pg_database_size(oid)' : 0} FROM pg_database
      WHERE datname ~ $1 AND pg_get_userbyid(datdba) = $2 ORDER BY 1`,
      [`^${this.prefix}[a-z0-9_]{1,30}$`, owner.user ?? ''],
    );
    return rows.map(([name, bytes]) => ({ name: name?.slice(this.prefix.length) ?? '', bytes: Number(bytes) }));
  }

  claim(name: string): Promise<(() => Promise<void>) | undefined> {
    return this.link.claim(this.fullName(name));
  }

  /** On a session of its own, since it can take long. */
  async asAdmin<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const session = await Session.open((await this.link.ready()).admin);
    try {
      await session.batch(noTimeLimits);
      return await work(session);
    } catch (error) {
      throw isServerError(error) ? refusal(error) : error;
    } finally {
      await session.close();
    }
  }

  /** The server waits five seconds for a template's sessions to end, and lets no new one in meanwhile. */
  private async clone(session: Session, create: string, template: string): Promise<void> {
    const strategy = (await session.query(quickerStrategy)).rows[0]?.[0] ?? 'WAL_LOG';
    const endIdle = (): Promise<unknown> => this.link.query(endIdleSessions, [template]).catch(() => undefined);
    await endIdle();
    const timer = setInterval(endIdle, 50);
    try {
      const giveUp = Date.now() + busyTemplateMs;
      const clone = `${create} TEMPLATE ${template} STRATEGY ${strategy}`;
      while (!(await succeeds(session.batch(clone), Date.now() < giveUp ? [code.inUse] : [])));
    } finally {
      clearInterval(timer);
    }
  }

  private fullName(name: string): string {
    if (!/^[a-z0-9_]{1,30}$/.test(name)) throw new Error(`"${name}" cannot name a copy.`);
    return this.prefix + name;
  }
}

export async function dropDatabase(session: Session, database: string): Promise<void> {
  const drop = `DROP DATABASE IF EXISTS ${database}`;
  // An ordinary role may not end autovacuum, which gives way by itself to a plain DROP.
  if (!(await succeeds(session.batch(`${drop} WITH (FORCE)`), [code.notAllowed]))) await session.batch(drop);
}

async function createEmpty(session: Session, create: string, locale: Locale): Promise<void> {
  const choices = localeOptions(locale);
  for (const options of choices) {
    const passed = options === choices.at(-1) ? [] : localeRefusals;
    if (await succeeds(session.batch(`${create} TEMPLATE template0 ${options}`), passed)) return;
  }
}

/** False for an error with one of these codes. */
async function succeeds(statement: Promise<unknown>, codes: string[]): Promise<boolean> {
  try {
    await statement;
    return true;
  } catch (error) {
    if (codes.includes(codeOf(error) ?? '')) return false;
    throw error;
  }
}

function refusal(error: Error): UserError {
  const nextStep = (): string =>
    codeOf(error) === code.diskFull ? t`The disk is full. Make room, for example with "spotter prune".` : t`Try again.`;
  const message = (): string => t`The server that holds the copies refused: ${error.message}. ${nextStep()}`;
  return Object.assign(new UserError(message, { cause: error }), { code: codeOf(error) });
}
