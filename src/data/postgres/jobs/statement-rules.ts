import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { memoByText } from '../../../base/memo';
import { soleStatement } from '../../sql/sole-statement';
import { keywordOf, replaceTokens, type SqlToken, textOf } from '../../sql/tokens';
import { ownSchema } from '../catalog/catalog';
import { contentOf, identifierOf } from '../dialect/names';
import { splitStatements, tokenize } from '../dialect/tokenizer';
import { isCall, rowLocksIn, writesIn } from './code-facts';

export interface ParsedStatement {
  /** Without the comments and semicolons around it. */
  sql: string;
  /** The same with no FOR UPDATE, which a read-only transaction refuses and does not need. */
  unlocked: string;
  tokens: SqlToken[];
  /** Its first word, in upper case. */
  verb: string;
  /** Its own text says so. A function that it calls can write as well. */
  writes: boolean;
}

type Refusals = [names: RegExp, reason: () => string][];

export const reasons = {
  schema: () => t`on PostgreSQL only changes to rows can be rewound and applied. Change the schema with a migration.`,
  temporary: () => t`it would outlast the call. Use WITH, or an ordinary table.`,
  refresh: () => t`a materialized view's rows cannot be rewound or applied. Refresh it with another program.`,
  largeObject: () => t`large objects cannot be rewound or applied. Keep the bytes in a bytea column.`,
  session: () => t`it would outlast the call, on a connection that other calls share. Write the query itself.`,
  setting: () =>
    t`a tool may only change its own settings, such as app.tenant, the time zone and the planner's, and only for the call. Use SET LOCAL or set_config('name', value, true) with one of those.`,
  unlogged: () => t`Spotter could not rewind or apply what it writes. Write to the tables in the ordinary way.`,
};

const allowedVerbs = /^(\(|SELECT|WITH|VALUES|TABLE|SHOW|EXPLAIN|INSERT|UPDATE|DELETE|MERGE|TRUNCATE|LOCK|CALL|DO)$/;
const refusedVerbs: Refusals = [
  [
    /^(BEGIN|START|COMMIT|END|ROLLBACK|ABORT|SAVEPOINT|RELEASE|(SET|PREPARE) TRANSACTION)$/,
    () => t`a tool's statements already run as one transaction. Remove it.`,
  ],
  [/^(SET|RESET|DISCARD|LOAD)$/, reasons.setting],
  [/^(PREPARE|EXECUTE|DEALLOCATE|DECLARE|FETCH|MOVE|CLOSE|LISTEN|UNLISTEN)$/, reasons.session],
  [/^CREATE (TEMP|TEMPORARY|LOCAL|GLOBAL)$/, reasons.temporary],
  [/^(CREATE|ALTER|DROP|COMMENT|GRANT|REVOKE|SECURITY|IMPORT|REASSIGN)$/, reasons.schema],
  [/^REFRESH$/, reasons.refresh],
  [/^COPY$/, () => t`it moves rows through a file or a stream. Use INSERT or SELECT.`],
  [/^NOTIFY$/, () => t`nobody listens on the copy, and apply writes only rows. Notify from a trigger.`],
  [/^(VACUUM|ANALY[SZ]E|CLUSTER|REINDEX|CHECKPOINT)$/, () => t`it looks after the server. Run it with psql.`],
];
const refusedFunctions: Refusals = [
  [/^(lo_(creat|create|import|export|unlink|put|from_bytea|truncate(64)?)|lowrite)$/, reasons.largeObject],
  [
    /^pg_(try_)?advisory_(un)?lock(_shared|_all)?$/,
    () => t`such a lock belongs to the connection, which other calls share. Use pg_advisory_xact_lock.`,
  ],
  [/^setseed$/, () => t`it would decide random() for other calls too. Remove it.`],
  [
    /^(dblink(_\w+)?|pg_(terminate|cancel)_backend|pg_reload_conf|pg_promote|pg_stat_reset\w*|pg_(create|copy|drop)_\w*replication_slot)$/,
    () => t`it acts outside the transaction, where nothing can be undone. Do that in a tool written in code.`,
  ],
];
const harmlessSetting =
  /^([^.]+\..+|time|timezone|lock_timeout|work_mem|jit|enable_\w+|\w+_cost|lc_time|default_text_search_config)$/;

export function notAllowed(name: string, reason: () => string): UserError {
  return new UserError(() => t`${name} is not allowed: ${reason()}`);
}

export function onlyReading(): UserError {
  return new UserError(() => t`This statement writes, and only reading is allowed here. Use a SELECT.`);
}

/** Refuses what would end the job's transaction, outlive it or escape its log, as far as the text shows. */
export const parseStatement = memoByText(200, (text): ParsedStatement => {
  if (text.includes('\0'))
    throw new UserError(() => t`The SQL holds a NUL character, which PostgreSQL cannot read. Remove it.`);
  const sql = textOf(text, soleStatement(splitStatements(text)));
  const tokens = tokenize(sql);
  const verb = keywordOf(tokens[0]);
  checkVerb(verb, tokens);
  const code =
    verb === 'DO' ? tokens.flatMap((each) => (each.kind === 'string' ? tokenize(contentOf(each)) : [])) : tokens;
  checkNames(code);
  return {
    sql,
    unlocked: replaceTokens(sql, rowLocksIn(tokens), () => ''),
    tokens,
    verb,
    writes: verb === 'LOCK' || writesIn(code).length > 0,
  };
});

function checkVerb(verb: string, tokens: SqlToken[]): void {
  const [second, third] = tokens.slice(1, 3).map(keywordOf);
  if (verb === 'SET' && second === 'CONSTRAINTS') return;
  if (verb === 'SET' && second === 'LOCAL') {
    const name = tokens.slice(2, tokens[3]?.text === '.' ? 5 : 3).map((each) => identifierOf(each) || each.text);
    checkSetting(name.join(''));
    return;
  }
  if (verb === 'EXPLAIN') {
    const start = second === '(' ? tokens.findIndex(({ text }) => text === ')') + 1 : 1;
    const explained = tokens.slice(start).map(keywordOf);
    const inner = explained.find((word) => !/^(ANALY[SZ]E|VERBOSE)$/.test(word)) ?? '';
    refuseAmong(refusedVerbs, inner);
  }
  if (!allowedVerbs.test(verb)) {
    for (const name of [`${verb} ${second}`, `${verb} ${third}`, verb]) refuseAmong(refusedVerbs, name);
    // In the server's words, which `parseError` knows.
    throw new UserError(`syntax error at or near "${tokens[0]?.text}"`);
  }
  const words = tokens.map(keywordOf);
  if (words.some((word, at) => word === 'INTO' && !/^(INSERT|MERGE|AS|\.)$/.test(words[at - 1] ?? '')))
    throw notAllowed('SELECT INTO', reasons.schema);
}

function checkNames(tokens: SqlToken[]): void {
  for (const [at, token] of tokens.entries()) {
    const name = identifierOf(token);
    if (name === ownSchema || name === 'session_replication_role') throw notAllowed(name, reasons.unlogged);
    if (!isCall(tokens, at)) continue;
    refuseAmong(refusedFunctions, name);
    const [setting, comma] = tokens.slice(at + 2, at + 4);
    if (name === 'set_config')
      checkSetting(setting?.kind === 'string' && comma?.text === ',' ? contentOf(setting) : name);
  }
}

function checkSetting(name: string): void {
  if (name === 'session_replication_role' || /^_?spotter\./i.test(name)) throw notAllowed(name, reasons.unlogged);
  if (!harmlessSetting.test(name.toLowerCase())) throw notAllowed(name, reasons.setting);
}

function refuseAmong(refusals: Refusals, name: string): void {
  const refusal = refusals.find(([names]) => names.test(name));
  if (refusal) throw notAllowed(name, refusal[1]);
}
