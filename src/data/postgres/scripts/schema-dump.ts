import { ownSchema } from '../catalog/catalog';
import { withRealClock } from '../clock/rewrite';
import { runProgram } from '../snapshots/programs';
import type { Copy } from '../snapshots/snapshots';

/** One object of a schema. `type` is pg_dump's word for it, such as TABLE or FK CONSTRAINT. */
export interface DumpEntry {
  type: string;
  sql: string;
}

const options = [
  ...['--no-owner', '--no-acl', '--no-tablespaces', '--no-table-access-method', '--no-toast-compression', '--no-blobs'],
  ...['--no-publications', '--no-subscriptions', '--no-security-labels', '--encoding=UTF8'],
  `--exclude-schema=${ownSchema}*`,
];
const heading = /^--\n-- (?:Data for )?Name: .*?; Type: ([A-Z ]+); Schema: .*\n--\n/m;
const ending = '--\n-- PostgreSQL database dump complete';

/** What comes before the rows, or after them. pg_dump's own first and last lines name versions and keys, and are left out. */
export async function dumpSection({ server, name }: Copy, section: 'pre-data' | 'post-data'): Promise<DumpEntry[]> {
  const args = [...options, `--section=${section}`];
  const dump = { path: server.program('pg_dump'), args, address: server.addressOf(name) };
  const stdout = String(await runProgram(dump, { keepOutput: true }));
  const text = process.platform === 'win32' ? stdout.replaceAll('\r\n', '\n') : stdout;
  const [, ...parts] = text.slice(0, text.lastIndexOf(ending)).split(heading);
  const entries = parts.flatMap((type, at) =>
    at % 2 === 0 ? { type, sql: withRealClock(parts[at + 1] ?? '').trim() } : [],
  );
  return entries.filter(isUsers);
}

function isUsers({ type, sql }: DumpEntry): boolean {
  if (type.endsWith('TRIGGER')) return !sql.includes(` ${ownSchema}.`);
  // The public schema and extensions can belong to another role where the script is loaded.
  return !/^(--|COMMENT ON (EXTENSION |SCHEMA public ))/.test(sql);
}
