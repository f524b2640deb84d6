import { UserError } from '../../../../base/errors';
import { readTextFile } from '../../../../base/files/text-file';
import { t } from '../../../../base/l10n';

const maxScriptBytes = 256 * 2 ** 20;
const maxOutline = 100_000;

export interface Script {
  /** For errors. */
  path: string;
  text: string;
}

export interface Statement {
  offset: number;
  /** Without its semicolon. */
  sql: string;
  /** In upper case, with no comments, single spaces, and each quoted text or name as `"`. */
  outline: string;
  /** The lines that follow `COPY … FROM stdin`. */
  rows?: string;
}

export async function readScript(path: string): Promise<Script> {
  return { path, text: await readTextFile(path, 'setup script', maxScriptBytes) };
}

export function scriptError({ path, text }: Script, offset: number, message: string): UserError {
  const lines = text.slice(0, offset).split('\n');
  return new UserError(`${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: ${message}`);
}

/** The dialect's tokenizer does not serve: the rows of a COPY are not SQL, and a script can be too large for tokens. */
const piece =
  /(?<space>[ \t\n\f\v]+|--[^\n]*|\/\*)|(?<quote>[eE]?'|"|\$(?:[A-Za-z_\x80-\uffff][\w\x80-\uffff]*)?\$)|[\w\x80-\uffff][\w$\x80-\uffff]*|[\s\S]/y;
/** These change nothing in the database, and pg_dump or people put them in scripts. */
const harmlessCommand =
  /^\\(?:(?:un)?restrict|q?echo|timing|pset|encoding|set\s+(?:ON_ERROR_STOP|QUIET|ECHO))\b[^\\]*$/;
/** Its statements end in semicolons, and its END is no COMMIT. */
const openBody = /^CREATE .*\bBEGIN ATOMIC\b(?!(?:.*;)? ?END ?$)/;

/** Refuses psql's own commands, which could run programs, write files or connect elsewhere. */
export function statementsOf(script: Script): Statement[] {
  const { text } = script;
  const statements: Statement[] = [];
  let [offset, end, outline] = [0, 0, ''];
  for (let at = 0; at < text.length || outline; ) {
    piece.lastIndex = at;
    const { 0: found = ';', groups: { space, quote } = {} } = piece.exec(text) ?? {};
    let next = at + found.length;
    if (space) {
      if (space === '/*') next = endOfComment(text, at);
      if (outline && isWorthOutlining(outline) && !outline.endsWith(' ')) outline += ' ';
    } else if (found === '\\') {
      next = endOfLine(text, at);
      if (outline || !harmlessCommand.test(text.slice(at, next))) throw commandError(script, at);
    } else if (found === ';' && (at >= text.length || !openBody.test(outline))) {
      const statement: Statement = { offset, sql: text.slice(offset, end), outline: outline.trimEnd() };
      if (/^COPY\b.*\bFROM STDIN\b/.test(outline)) [statement.rows, next] = rowsAfter(script, at);
      if (outline) statements.push(statement);
      outline = '';
    } else {
      if (quote) next = endOfQuote(text, next, quote);
      if (!outline) offset = at;
      end = next;
      if (isWorthOutlining(outline)) outline += quote ? '"' : found.toUpperCase();
    }
    at = next;
  }
  return statements;
}

/** Nothing needs the outline of a long list of values, and that can be most of a script. */
function isWorthOutlining(outline: string): boolean {
  return outline !== 'INSERT ' && outline.length < maxOutline;
}

function commandError(script: Script, at: number): UserError {
  const command = /^\\(?:\w+|\S?)/.exec(script.text.slice(at, at + 40))?.[0] ?? '';
  const message = t`${command} is a command of psql, and a script may hold only SQL and the rows of COPY … FROM stdin. Remove it.`;
  return scriptError(script, at, message);
}

function endOfLine(text: string, at: number): number {
  return text.indexOf('\n', at) + 1 || text.length;
}

function rowsAfter(script: Script, at: number): [rows: string, next: number] {
  const { text } = script;
  const start = endOfLine(text, at);
  if (!/^;?\s*(?:--|$)/.test(text.slice(at, start)))
    throw scriptError(script, at + 1, t`Only rows may follow COPY … FROM stdin. Move this to after their end.`);
  const terminator = /\n\\\.(?:\n|$)/g;
  terminator.lastIndex = start - 1;
  const found = terminator.exec(text);
  return found
    ? [text.slice(start, found.index + 1), terminator.lastIndex]
    : [text.slice(start).replace(/[^\n]$/, '$&\n'), text.length];
}

/** An unclosed quote runs to the end, where the server reports it. */
function endOfQuote(text: string, start: number, quote: string): number {
  if (!/^e/i.test(quote)) {
    const found = text.indexOf(quote, start);
    return found < 0 ? text.length : found + quote.length;
  }
  const mark = /\\[\s\S]|''|'/g;
  mark.lastIndex = start;
  for (let found = mark.exec(text); found; found = mark.exec(text)) if (found[0] === "'") return mark.lastIndex;
  return text.length;
}

function endOfComment(text: string, start: number): number {
  const mark = /\/\*|\*\//g;
  mark.lastIndex = start;
  for (let depth = 0, found = mark.exec(text); found; found = mark.exec(text)) {
    depth += found[0] === '/*' ? 1 : -1;
    if (depth === 0) return mark.lastIndex;
  }
  return text.length;
}
