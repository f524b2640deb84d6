import { UserError } from '../../../../base/errors';
import type { SqlJob } from '../../../../core/ports/engine';
import { isPlain } from '../../../sql/plain-query';
import { keywordOf } from '../../../sql/tokens';
import type { OpenState } from '../../branch/states';
import { ownSchema } from '../../catalog/catalog';
import { identifierOf } from '../../dialect/names';
import { isCall } from '../code-facts';
import { Definitions, type Linked, type Routine } from '../inspect/definitions';
import { codeOfRoutine, Reach } from '../inspect/reach';
import { onlyReading, parseStatement } from '../statement-rules';
import { Listed } from './held-tables';
import { Masks } from './masks';
import { withStandIns } from './stand-ins';

/*
 * A read-only transaction keeps the model's SQL from writing rows. It does not keep it from ending other sessions,
 * reading files or passwords, or running more SQL. So the server's functions and tables are let through by name, and
 * the user's by what they lead to.
 */

const harmlessFunctions = new RegExp(
  `^(${[
    'random(_normal)?|clock_timestamp|timeofday|array_(sample|shuffle)|bernoulli|system',
    'gen_random_(uuid|bytes)|uuidv[47]|uuid_generate_v\\w+',
    'pg_(typeof|collation_for|input_is_valid|sleep|backend_pid|has_role|\\w+_is_visible|partition_\\w+)',
    'pg_size_(pretty|bytes)|pg_(column|table|indexes|relation|total_relation|database)_size',
    'pg_get_((constraint|index|view|trigger|partkey|function)def|expr|userbyid|serial_sequence)',
    'pg_(postmaster_start_time|is_in_recovery|encoding_to_char)',
  ].join('|')})$`,
);
/** Functions of extensions that claim only to read, and run the SQL in a text. */
const runsText = /^(crosstab\d?|connectby|xpath_table)$/;
const schemaCatalogs =
  /^pg_(class|attribute|attrdef|namespace|type|enum|range|constraint|index|indexes|inherits|partitioned_table|description|tables|views|matviews|trigger|proc|am|collation|extension|timezone_(names|abbrevs)|database|sequences?|stat_(user|all)_(tables|indexes))$/;
/** Any other setting can hold a key. */
const openSettings = /^'(timezone|server_version(_num)?|search_path|datestyle|server_encoding)'$/i;

export type Withheld = Pick<SqlJob, 'hidden' | 'tables'>;

/** The model's statement as it may be run. What cannot be vouched for is a UserError, in words for the model. */
export async function guardModelSql(open: OpenState, sql: string, withheld: Withheld): Promise<string> {
  // Compiling a query over the catalogs takes far longer than running it.
  open.session.sendWithNext('SET LOCAL jit = off');
  return guardWith(open, await Definitions.read(open.session), sql, withheld);
}

export async function guardWith(
  open: OpenState,
  definitions: Definitions,
  sql: string,
  { hidden = {}, tables }: Withheld,
): Promise<string> {
  const statement = parseStatement(sql);
  if (statement.writes) throw onlyReading();
  if (!/^(\(|SELECT|WITH|VALUES|TABLE)$/.test(statement.verb))
    throw new UserError(`${statement.verb} is not allowed here. Use a SELECT.`);
  const { tokens } = statement;
  if (tokens.some((token) => keywordOf(token) === 'UESCAPE'))
    throw new UserError('UESCAPE is not allowed here. Write the characters themselves.');
  if (tokens.some((token) => identifierOf(token).startsWith(ownSchema))) throw notOpen(ownSchema);
  const catalog = tables || Object.keys(hidden).length > 0 ? await open.catalog() : undefined;
  const listed = tables && catalog && new Listed(catalog, definitions, tables);
  const reach = listed?.reachOf(tokens) ?? new Reach(definitions, 'model').addStatement(statement);
  const readsSetting = tokens.some(
    (token, at) =>
      identifierOf(token) === 'current_setting' &&
      !(isCall(tokens, at) && openSettings.test(tokens[at + 2]?.text ?? '') && tokens[at + 3]?.text === ')'),
  );
  for (const relation of reach.relations) if (!isOpen(relation)) throw notOpen(relation.name);
  for (const routine of reach.routines) {
    // A view may go by any setting, as for its tenant.
    if (routine.name === 'current_setting' ? readsSetting : !isHarmless(routine))
      throw new UserError(
        `The function ${routine.name} is not allowed here, since it can do more than read the tables. Write the query without it, and without any view or function that calls it.`,
      );
  }
  if (!catalog) return sql;
  const masks = await Masks.find(open.session, catalog, definitions, reach, hidden);
  if (!listed) return masks.cover(statement.unlocked);
  await listed.readViews(open.session, reach);
  const plain = isPlain(tokens);
  return withStandIns(statement.unlocked, definitions, (relation) => listed.standInFor(relation, masks, tokens, plain));
}

function notOpen(name: string): UserError {
  return new UserError(`${name} cannot be read here. Read the database's own tables, or information_schema.`);
}

function isOpen({ schema, name, kind }: Linked): boolean {
  if (schema === 'pg_catalog') return schemaCatalogs.test(name);
  if (schema === 'information_schema') return !/user_mapping|foreign|column_options/.test(name);
  return schema !== ownSchema && kind !== 'f' && kind !== 't';
}

function isHarmless(routine: Routine): boolean {
  const { name, language, isVolatile, isBuiltIn, aliases } = routine;
  if (isBuiltIn) return harmlessFunctions.test(name);
  if (language !== 'c' && language !== 'internal') return !codeOfRoutine(routine).isDynamic;
  const isSuspect = name.startsWith('pg_') || (isVolatile && aliases.length === 0);
  return isSuspect ? harmlessFunctions.test(name) : !runsText.test(name);
}
