import { statfs } from 'node:fs/promises';
import { UserError } from '../../../../base/errors';
import { formatNumber, t } from '../../../../base/l10n';
import { TooLargeToCopy } from '../../../../core/ports/engine';
import { isUserSchema } from '../../catalog/catalog';
import type { Session } from '../../connection/session';
import { briefly, type Copy } from '../copies';
import type { SourceFacts } from '../manifests';
import { patiently, reading } from './reading';

const defaultMaxCopyGB = 5;
const gigabyte = 2 ** 30;
const mostNamed = 10;

const qualified = `format('%I.%I', n.nspname, c.relname)`;
const inExtension = `EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')`;
const userRelations = `pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE ${isUserSchema} AND NOT ${inExtension}`;

export async function hasTables(session: Session): Promise<boolean> {
  return (
    (await session.query(`SELECT FROM ${userRelations} AND relkind IN ('r', 'p', 'v', 'm', 'f') LIMIT 1`)).count > 0
  );
}

/** Quoted, with their schemas. */
export function tablesOf(session: Session): Promise<string[]> {
  return namesWhere(session, `relkind IN ('r', 'p')`);
}

/** Refuses what cannot be copied truly, before any server is started. Gives the size of the copy, with its indexes. */
export function preflight(session: Session, { name, role }: SourceFacts, maxCopyGB?: number): Promise<number> {
  return patiently(session, () =>
    reading(session, async () => {
      const bytes = await sizeOf(session);
      refuseTooLarge(name, bytes, maxCopyGB);
      await refuseUnreadable(session, role);
      await refuseHiddenRows(session);
      await refuseForeignParts(session);
      return bytes;
    }),
  );
}

async function sizeOf(session: Session): Promise<number> {
  const { rows } = await session.query(
    `SELECT sum(pg_total_relation_size(c.oid)) FROM ${userRelations} AND relkind IN ('r', 'm')`,
  );
  return Number(rows[0]?.[0]);
}

function refuseTooLarge(name: string, bytes: number, maxCopyGB = defaultMaxCopyGB): void {
  if (bytes <= maxCopyGB * gigabyte) return;
  throw new TooLargeToCopy(
    () =>
      t`Tools that write need a copy of ${name}, which has ${sizeText(bytes)}, and the limit is ${sizeText(maxCopyGB * gigabyte)}. Raise database.maxCopyGB, or name a smaller database. An agent that only reads needs no copy.`,
  );
}

/** The rows pass through the server's log too, and a server with no room for that stops. */
export async function requireRoom({ server, name }: Copy, copyBytes: number, signal?: AbortSignal): Promise<void> {
  const { rows } = await briefly(server.adminAddressOf(name), signal, (admin) =>
    admin.query(`SELECT current_setting('data_directory'), pg_size_bytes(current_setting('max_wal_size'))`),
  );
  const [folder, logBytes] = [String(rows[0]?.[0]), Number(rows[0]?.[1])];
  const bytes = copyBytes + Math.min(copyBytes, logBytes);
  const disk = await statfs(folder).catch(() => undefined);
  const free = disk ? disk.bavail * disk.bsize : Infinity;
  if (bytes <= free) return;
  throw new UserError(
    () =>
      t`A copy of the database needs ${sizeText(bytes)}, and the disk of ${folder} has ${sizeText(free)} free. Free some space, run spotter prune, or set database.scratchUrlEnv to another server.`,
  );
}

/** One table or sequence that cannot be read would stop pg_dump. */
async function refuseUnreadable(session: Session, role: string): Promise<void> {
  const { rows } = await session.query(`
    SELECT DISTINCT step, format(command, n.nspname, current_user)
    FROM (SELECT c.oid, relkind, relnamespace, nspname FROM ${userRelations} AND relkind IN ('r', 'p', 'S')) n,
      LATERAL (VALUES
        (1, 'GRANT USAGE ON SCHEMA %I TO %I;', NOT has_schema_privilege(relnamespace, 'USAGE')),
        (2, 'GRANT SELECT ON ALL TABLES IN SCHEMA %I TO %I;', relkind <> 'S' AND NOT has_table_privilege(oid, 'SELECT')),
        (3, 'GRANT SELECT ON ALL SEQUENCES IN SCHEMA %I TO %I;', relkind = 'S' AND NOT has_table_privilege(oid, 'SELECT'))
      ) needs(step, command, is_lacking)
    WHERE is_lacking ORDER BY 1, 2`);
  if (rows.length === 0) return;
  const names = await namesWhere(
    session,
    `relkind IN ('r', 'p', 'S') AND NOT (has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'))`,
  );
  const grants = rows.map(([, grant]) => grant).join('\n');
  throw new UserError(
    () =>
      `${t`Tools that write need a copy of the whole database, and the role ${role} cannot read ${listOf(names)}. Have their owner run:`}\n${grants}`,
  );
}

/** A copy has no policies, and one with only the visible rows would break keys and give other results. */
export async function refuseHiddenRows(session: Session): Promise<void> {
  const names = await namesWhere(session, 'relrowsecurity AND row_security_active(c.oid)');
  if (names.length === 0) return;
  throw new UserError(
    () =>
      t`Row-level security hides rows of ${listOf(names)} from this role, so Spotter cannot keep a true copy. Use a role with BYPASSRLS, or the tables' owner without FORCE ROW LEVEL SECURITY.`,
  );
}

/** Their parent would lack those rows in the copy, and nothing would say so. */
async function refuseForeignParts(session: Session): Promise<void> {
  const names = await namesWhere(session, `relkind = 'f' AND c.oid IN (SELECT inhrelid FROM pg_inherits)`);
  if (names.length === 0) return;
  throw new UserError(
    () =>
      t`Part of a table is on another server (${listOf(names)}), which a copy may not reach. Name a database without foreign partitions, or keep to tools that only read.`,
  );
}

async function namesWhere(session: Session, condition: string): Promise<string[]> {
  const { rows } = await session.query(`SELECT ${qualified} FROM ${userRelations} AND ${condition} ORDER BY 1`);
  return rows.map(([name]) => String(name));
}

function listOf(names: string[]): string {
  return [...names.slice(0, mostNamed), ...(names.length > mostNamed ? ['…'] : [])].join(', ');
}

function sizeText(bytes: number): string {
  const [unit, size] = bytes >= gigabyte ? ['GB', gigabyte] : ['MB', 2 ** 20];
  return `${formatNumber(Number((bytes / size).toPrecision(3)))} ${unit}`;
}
