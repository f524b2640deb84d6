import type { BindParams } from 'sql.js';
import { UserError } from '../../../base/errors';
import type { HeldTables, SqlJob } from '../../../core/ports/engine';
import { unlistedMark } from '../../sql/held-tables';
import { isPlain } from '../../sql/plain-query';
import { nameOf, quoteIdentifier } from '../../sql/tokens';
import type { Connection } from '../connection';
import { readProgram } from '../copy/statement-plan';
import { parseStatement } from '../copy/statement-rules';
import { bindParameters } from '../copy/statement-run';
import { tokenize } from '../dialect/tokenizer';
import { isInternal, readSchema } from '../schema/schema';
import { listColumns } from '../schema/table-list';
import { type StandIn, standInsFor } from './stand-ins';
import { withoutMain } from './without-main';

const [mainDatabase, schemaPage] = [0, 1];
const jsonTables = ['json_each', 'json_tree', 'jsonb_each', 'jsonb_tree'];

/**
 * Gives the model's statement as it may be run, once temporary stand-ins have the names of the listed tables that it
 * uses. The job's rollback takes them away. The exported toolkits do the same.
 */
export function holdToTables(connection: Connection, text: string, held: HeldTables, job: SqlJob): string {
  const { sql, verb } = parseStatement(withoutMain(text));
  const tokens = tokenize(sql);
  if (!/^(SELECT|VALUES|WITH)$/.test(verb)) throw new UserError(`${verb} is not allowed here. Use a SELECT.`);
  // The context's values are for the rules only.
  bindParameters(sql, {});
  const words = new Set(tokens.map((token) => nameOf(token).toLowerCase()));
  const isNamed = ({ name }: { name: string }): boolean => words.has(name.toLowerCase());
  const schema = readSchema(connection);
  const tables = connection
    .all<[string, 'table']>("SELECT name, type FROM pragma_table_list WHERE schema = 'main'")
    .map(([name, kind]) => ({ name, kind, columns: listColumns(connection, name), foreignKeys: [] }));
  const { whole, standIns, context } = standInsFor(tables, schema, held, job.hidden);
  const used = standIns.filter(isNamed);

  connection.exec('SAVEPOINT spotter_trial');
  for (const { empty } of used) connection.exec(empty);
  for (const { name } of tables.filter(isNamed))
    if (!isInternal(name) && !whole.includes(name))
      connection.exec(`CREATE TEMP VIEW IF NOT EXISTS ${quoteIdentifier(name)} AS SELECT * FROM "${unlistedMark}"`);
  const pages = schema.flatMap(({ table, rootPage }) => (whole.includes(table) ? rootPage : []));
  const listed = [...whole, ...jsonTables].filter((name) => isNamed({ name })).concat(used.map(({ name }) => name));
  requireListed(connection, sql, pages, listed);
  connection.exec('ROLLBACK TO spotter_trial');

  if (context) {
    const bound = bindParameters(context, job.parameters);
    connection.withStatement(bound.sql, (statement) => {
      statement.bind(bound.values as BindParams);
      statement.step();
    });
  }
  const needsRowid = ['rowid', 'oid', '_rowid_'].some((name) => words.has(name));
  const way = isPlain(tokens) ? 'plain' : 'fenced';
  const statementsOf = ({ [way]: view, empty, fill = '' }: StandIn): string[] =>
    view && !(needsRowid && fill) ? [view] : [empty, fill];
  for (const statement of used.flatMap(statementsOf)) connection.exec(statement);
  return sql;
}

/** With every stand-in empty, whatever else the bytecode opens is what the statement itself has named. */
function requireListed(connection: Connection, sql: string, pages: number[], listed: string[]): void {
  const program = readProgram(connection, sql);
  // Bytecode knows a virtual table only by its address, which a query of that table shows too.
  const addresses = listed
    .flatMap((name) => readProgram(connection, `SELECT * FROM ${quoteIdentifier(name)}`))
    .flatMap(({ opcode, p4 }) => (opcode === 'VOpen' ? [p4] : []));
  const isListed = program.every(({ opcode, p2, p3, p4 }) => {
    if (opcode === 'VOpen') return addresses.includes(p4);
    return !/^(OpenRead|ReopenIdx)$/.test(opcode) || (p3 === mainDatabase ? pages.includes(p2) : p2 !== schemaPage);
  });
  if (!isListed) throw new UserError(`no such table: ${unlistedMark}`);
}
