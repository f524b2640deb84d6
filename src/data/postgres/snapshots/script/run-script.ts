import { randomBytes } from 'node:crypto';
import type { UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import type { Address } from '../../connection/address';
import { quoteLiteral } from '../../values';
import { ProgramFailed, runProgram } from '../programs';
import { readScript, type Script, type Statement, scriptError, statementsOf } from './statements';

interface ScriptOptions {
  /** All of it or nothing. The script's own BEGIN and COMMIT are left out. */
  singleTransaction?: boolean;
  /** SQL of Spotter's own that runs first, on the same connection and inside the single transaction. */
  before?: string;
  /** The same, but last. */
  after?: string;
  /** The SQL to run in place of a statement, or undefined to leave it out. */
  rewrite?(statement: Statement): string | undefined;
  signal?: AbortSignal;
}

/** Statements that name roles, which a script from another server cannot count on. */
export const namesRoles = /^(?:GRANT|REVOKE|ALTER DEFAULT PRIVILEGES)\b|^ALTER [^,]*(?:\(.*\))? OWNER TO [^ ,]+$/;
const beyondDatabase =
  /^(?:CREATE|ALTER|DROP) (?:DATABASE|SYSTEM|TABLESPACE|SUBSCRIPTION)\b|^COPY\b.* (?:FROM|TO) (?:PROGRAM ?)?"/;
/** The text is UTF-8 by now, and servers before 17 lack the timeout that newer dumps turn off. */
const needless = /^SET (?:CLIENT_ENCODING|TRANSACTION_TIMEOUT)\b/;
/** With the path that pg_dump sets, a function that a CHECK or a materialized view calls could not find its tables. */
const emptyPath = "SELECT pg_catalog.set_config('search_path', '', false)";
const activeTransaction = '25001';

/** The first minor version of each major in which psql has `\restrict`. */
const restrictSince: Record<number, number> = { 13: 22, 14: 19, 15: 14, 16: 10, 17: 6 };

/** Runs a user's SQL script, and stops at its first error, which is given as FILE:LINE:COLUMN. */
export async function runScript(
  psql: string,
  address: Address,
  file: string | Script,
  options: ScriptOptions = {},
): Promise<void> {
  const { singleTransaction, before = '', after = '', rewrite = forgivingAbsentRoles, signal } = options;
  const script = typeof file === 'string' ? await readScript(file) : file;
  // Not psql's --single-transaction, which would commit an input that was cut short.
  let input = `${await restriction(psql)}\nSET client_encoding = 'UTF8'; SET client_min_messages = error;
    SET standard_conforming_strings = on; ${singleTransaction ? 'BEGIN;' : ''} ${before}\n;\n`;
  let line = linesIn(input) + 1;
  const sent: { line: number; offset: number }[] = [];
  for (const statement of statementsOf(script)) {
    const sql = isWanted(script, statement, singleTransaction) ? rewrite(statement) : undefined;
    if (sql === undefined) continue;
    const part = `${sql};\n${statement.rows === undefined ? '' : `${statement.rows}\\.\n`}`;
    sent.push({ line, offset: statement.offset });
    line += linesIn(part);
    input += part;
  }
  if (after) {
    input += `${after};\n`;
    line += linesIn(after) + 1;
  }
  // DISCARD fails inside a transaction, which psql would roll back without a word.
  input += singleTransaction ? 'COMMIT;\n' : 'DISCARD ALL;\n';
  const args = ['-X', '-q', '-v', 'ON_ERROR_STOP=1', '-v', 'VERBOSITY=verbose', '-f', '-'];
  await runProgram({ path: psql, args, address }, { input, signal }).catch((error: unknown) => {
    throw (error instanceof ProgramFailed && located(script, error.output, sent, line)) || error;
  });
}

function isWanted(script: Script, { outline, sql, offset }: Statement, singleTransaction = false): boolean {
  const refuse = (message: string): never => {
    throw scriptError(script, offset, message);
  };
  if (beyondDatabase.test(outline))
    refuse(t`This statement reaches outside the database, which a script may not do. Remove it.`);
  if (/^SET STANDARD_CONFORMING_STRINGS\b/.test(outline) && !/\b(?:on|true)'?$/i.test(sql))
    refuse(t`A script may not turn standard_conforming_strings off. Remove this, and write such strings as E'…'.`);
  // Text that is not UTF-8 was read as Western European.
  const isOtherEncoding =
    /^SET CLIENT_ENCODING\b/.test(outline) && !/\b(?:UTF-?8|LATIN1|WIN1252|SQL_ASCII)\b/i.test(sql);
  if (isOtherEncoding && /[\x80-\uffff]/.test(script.text))
    refuse(t`Spotter cannot read a script in this encoding. Save it as UTF-8, and remove this statement.`);
  if (singleTransaction && /^(?:ROLLBACK|ABORT)\b(?!.* TO )/.test(outline))
    refuse(t`The script runs as one transaction here, so it cannot roll back a part. Remove that part.`);
  if (needless.test(outline) || sql === emptyPath) return false;
  return !(singleTransaction && /^(?:BEGIN|START TRANSACTION|COMMIT|END)\b/.test(outline));
}

function forgivingAbsentRoles({ outline, sql }: Statement): string {
  if (!namesRoles.test(outline)) return sql;
  return `DO ${quoteLiteral(`BEGIN EXECUTE ${quoteLiteral(sql)}; EXCEPTION WHEN undefined_object THEN END`)}`;
}

/** Where psql can, it refuses its own commands too, in case it reads a quote otherwise than `statementsOf` did. */
async function restriction(psql: string): Promise<string> {
  const version = await runProgram({ path: psql, args: ['--version'] }, { keepOutput: true });
  const [, major = 0, minor = 0] = (/(\d+)(?:\.(\d+))?/.exec(String(version)) ?? []).map(Number);
  return major >= 18 || minor >= (restrictSince[major] ?? Infinity)
    ? `\\restrict ${randomBytes(16).toString('hex')}`
    : '';
}

function linesIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** psql names the line of its input at which the statement ended. A lost server or a full disk is not the script's. */
function located(
  script: Script,
  output: string,
  sent: { line: number; offset: number }[],
  lastLine: number,
): UserError | undefined {
  const [, line, code = '', message = '', rest = ''] =
    /^psql:.*?:(\d+): \S+: +(\w{5}): (.*)([\s\S]*)/m.exec(output) ?? [];
  const offset = sent.findLast((each) => each.line <= Number(line))?.offset;
  if (offset === undefined || /^(?:08|53|57P)/.test(code)) return undefined;
  if (code === activeTransaction && Number(line) === lastLine)
    return scriptError(
      script,
      script.text.trimEnd().length,
      t`The setup script ends inside a transaction. Add COMMIT.`,
    );
  const details = [...rest.matchAll(/^(?:DETAIL: +|CONTEXT: +(?=COPY ))(.*)/gm)].map(([, detail = '']) => detail);
  const said = [message, ...details].map((sentence) => sentence.replace(/\.$/, '')).join('. ');
  return scriptError(script, offset, `${said}. ${t`Correct this statement of the script.`}`);
}
