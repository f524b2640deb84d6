/** The SQL that a module runs through `db`, and the values that it gets back. */
import { Exact, type Parameter, type Rows, type Transaction, type Value } from '../db.ts';
import { toSql } from './checks.ts';

export type Given = unknown[] | Record<string, unknown>;

/** Matches what holds no parameter: a comment, a string, a quoted name, a word, a cast or a slice. Else captures one. */
const token =
  /--.*|\/\*[\s\S]*?\*\/|[eE]'(?:[^'\\]|\\[\s\S]|'')*'|'[^']*'|"[^"]*"|(\$(?:[\p{L}_][\p{L}\w]*)?\$)[\s\S]*?\1|::|\[\w+:|[\p{L}_][\p{L}\w$]*|([:$][\p{L}_][\p{L}\w]*|\$\d+|\?\d*)/gu;
const lastTurn = new WeakMap<Transaction, Promise<unknown>>();

/** A statement that fails is undone alone, so the module can catch its error and go on. */
export function runForModule(db: Transaction, written: string, given: Given): Promise<Rows> {
  const run = async (): Promise<Rows> => {
    const { sql, parameters, values } = bind(written.replace(/^(\s|;|--.*|\/\*[\s\S]*?\*\/)+/, ''), given);
    const verb = /^(BEGIN|START|COMMIT|END|ROLLBACK|ABORT|SAVEPOINT|RELEASE|PREPARE)\b/i.exec(sql)?.[0];
    if (verb) throw new Error(`${verb} is not allowed: a call already runs as one transaction.`);
    await db.send('SAVEPOINT statement');
    try {
      const needsTypes = Object.values(values).some((value) => value instanceof Exact || typeof value === 'boolean');
      return await db.run(
        { sql, parameters: needsTypes ? await typed(db, sql, parameters) : parameters },
        values,
        Infinity,
      );
    } catch (error) {
      await db.send('ROLLBACK TO statement');
      throw error;
    } finally {
      await db.send('RELEASE statement');
    }
  };
  const turn = (lastTurn.get(db) ?? Promise.resolve()).then(run, run);
  lastTurn.set(db, turn);
  return turn;
}

function bind(written: string, given: Given) {
  const parameters: Parameter[] = [];
  const values: Record<string, Value> = {};
  // To PostgreSQL a question mark is an operator, unless the values have no other place.
  const hasOthers = [...written.matchAll(token)].some((match) => /^[:$]/.test(match[2] ?? ''));
  const usesMarks = Array.isArray(given) && given.length > 0 && !hasOthers;
  let highest = 0;
  const sql = written.replace(token, (whole, _tag, mark: string | undefined, offset: number) => {
    if (!mark || (mark.startsWith('?') && !usesMarks)) return whole;
    const number = mark === '?' ? highest + 1 : Number(mark.slice(1));
    highest = Math.max(highest, number);
    const key = (number ? [`${number - 1}`] : [mark, mark.slice(1)]).find((each) => Object.hasOwn(given, each));
    if (key === undefined) throw new Error(`The parameter ${mark} has no value.`);
    const name = `$${parameters.length + 1}`;
    parameters.push({ name });
    values[name] = toBound(Object(given)[key]);
    // A test for null tells the server nothing of the type.
    const isNullTest = /^\s+IS\s+(NOT\s+)?NULL\b/i.test(written.slice(offset + mark.length));
    return ` ${name}${isNullTest ? '::text' : ''}`;
  });
  return { sql, parameters, values };
}

function toBound(value: unknown): Value {
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return toSql(value);
  const withDigits = (_key: string, item: unknown): unknown => (typeof item === 'bigint' ? `${item}` : item);
  return new Exact(JSON.stringify(value, withDigits), true);
}

/** A list is an array or JSON, and true is true or 1, as its place in the statement asks. */
async function typed(db: Transaction, sql: string, parameters: Parameter[]): Promise<Parameter[]> {
  await db.send(`PREPARE described AS ${sql}`);
  const { values } = await db.send(
    `SELECT CASE typcategory WHEN 'A' THEN 'array' WHEN 'N' THEN 'number' END
    FROM pg_prepared_statements, unnest(parameter_types) WITH ORDINALITY each(type, place)
    JOIN pg_type ON oid = type WHERE name = 'described' ORDER BY place`,
    [],
    [],
    Infinity,
  );
  await db.send('DEALLOCATE described');
  return parameters.map((parameter, at) => ({ ...parameter, takes: values[at][0] as Parameter['takes'] }));
}

/** A decimal stays text, since a number could round it. */
export function forModule(value: Value): unknown {
  if (!(value instanceof Exact)) return value;
  if (!value.isJson) return /^-?\d+\.\d+$/.test(value.text) ? value.text : Number(value.text);
  const quoteLong = (part: string): string =>
    /^-?\d+$/.test(part) && !Number.isSafeInteger(Number(part)) ? `"${part}"` : part;
  return JSON.parse(value.text.replace(/"(?:[^"\\]|\\.)*"|[-+.\de]+/gi, quoteLong));
}
