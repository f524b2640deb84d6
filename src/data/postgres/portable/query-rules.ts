import { UserError } from '../../../base/errors';
import type { QueryRules } from '../../../core/ports/portable-sql';
import { quoteIdentifier } from '../../sql/tokens';
import type { OpenState } from '../branch/states';
import { Definitions } from '../jobs/inspect/definitions';
import { guardWith, type Withheld } from '../jobs/model/guard';
import { heldRules } from './held-rules';

/** Asks Spotter's own guard about each table, view and function, so that the rules never allow more than it does. */
export async function queryRules(state: OpenState, withheld: Withheld): Promise<QueryRules> {
  const [definitions, catalog] = [await Definitions.read(state.session), await state.catalog()];
  const open = { ...state, catalog: async () => catalog };
  const guarded = (sql: string): Promise<string | undefined> =>
    guardWith(open, definitions, sql, withheld).catch((error: unknown) =>
      error instanceof UserError && open.session.isOpen ? undefined : Promise.reject(error),
    );
  // A name can be __proto__.
  const [tables, masked, masks] = [Object.create(null), Object.create(null), Object.create(null)];
  const rules: QueryRules = { tables, masked, masks, functions: [], words: [] };
  if (withheld.tables) rules.held = await heldRules(open, definitions, withheld, guarded);
  for (const { schema, name, kind, isVisible } of rules.held ? [] : definitions.relations.values()) {
    if (kind === 'S') continue;
    const sql = `SELECT * FROM ${quoteIdentifier(schema)}.${quoteIdentifier(name)}`;
    const query = await guarded(sql);
    if (query === undefined) continue;
    const list = query === sql ? rules.tables : rules.masked;
    list[schema] = [...(list[schema] ?? []), name];
    if (query !== sql && isVisible) rules.masks[name] = `${quoteIdentifier(name)} AS NOT MATERIALIZED (${query})`;
  }
  const routines = [...definitions.routines.values()];
  for (const name of new Set(routines.map((routine) => routine.name)))
    if (await guarded(`SELECT ${quoteIdentifier(name)}()`)) rules.functions.push(name);
  const refused = routines.filter(({ name }) => !rules.functions.includes(name));
  return { ...rules, words: [...new Set(refused.flatMap(({ aliases }) => aliases))] };
}
