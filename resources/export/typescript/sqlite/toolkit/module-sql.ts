/** The SQL that a module runs through `db`, and the values that it gets back. */
import { type Rows, type Transaction, tokenize, type Value } from '../db.ts';
import { toSql } from './checks.ts';

export type Given = unknown[] | Record<string, unknown>;

export async function runForModule(db: Transaction, sql: string, given: Given): Promise<Rows> {
  const tokens = tokenize(sql).filter((each) => each !== ';');
  if (/^(BEGIN|COMMIT|END|ROLLBACK|SAVEPOINT|RELEASE|ATTACH|DETACH|PRAGMA|VACUUM)$/i.test(tokens[0]))
    throw new Error(`${tokens[0]} is not allowed: a call already runs as one transaction.`);
  if (Array.isArray(given)) return db.run(sql, given.map(toSql), Infinity);
  const bind = (name: string): [string, Value] => {
    const key = [name, name.slice(1)].find((each) => Object.hasOwn(given, each));
    if (key === undefined) throw new Error(`The parameter ${name} has no value.`);
    return [name, toSql(given[key])];
  };
  return db.run(sql, Object.fromEntries(tokens.filter((each) => /^[:@$]./.test(each)).map(bind)), Infinity);
}

export function forModule(value: Value): unknown {
  return value;
}
