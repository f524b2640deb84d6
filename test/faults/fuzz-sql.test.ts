import fc from 'fast-check';
import initSqlJs from 'sql.js';
import { expect, test } from 'vitest';
import { UserError } from '../../src/base/errors';
import { nameOf, quoteIdentifier, textOf } from '../../src/data/sql/tokens';
import { parseStatement } from '../../src/data/sqlite/copy/statement-rules';
import { sqliteDialect } from '../../src/data/sqlite/dialect/dialect';
import { parametersOf, splitStatements, tokenize } from '../../src/data/sqlite/dialect/tokenizer';
import { expressionJob } from '../../src/features/debug/inspect/expression';
import { soup } from './inputs';
import { seeded } from './support';

const engine = await initSqlJs();
const sqlite = new engine.Database();

const pieces = [...' \n\t;\'"`[]()-/*:$@?.,aé1', '--', '/*', '*/', ':p', 'END', 'SELECT', '😀'];
const awkward = soup(pieces, 6);
const quotedIn = (quote: string) => (text: string) => quote + text.replaceAll(quote, quote + quote) + quote;
const quotings = [quotedIn('"'), quotedIn('`'), (text: string) => `[${text.replaceAll(']', '')}]`];
const name = fc.tuple(fc.constantFrom(...quotings), awkward).map(([quote, text]) => quote(text));
const gap = fc.oneof(
  fc.constantFrom(' ', '\n', '\t', '\r\n'),
  awkward.map((text) => ` --${text.replaceAll('\n', '')}\n`),
  awkward.map((text) => `/* ${text.replaceAll('*', '* ')} */`),
);

/** The words, with any white space or comment between them. */
const spaced = (...words: (string | fc.Arbitrary<string>)[]) =>
  fc
    .tuple(...words.flatMap((word) => [gap, typeof word === 'string' ? fc.constant(word) : word]))
    .map((parts) => parts.join(''));

test('tokens are in order, and what lies between them holds none', () => {
  fc.assert(
    fc.property(soup(pieces, 30), (sql) => {
      let end = 0;
      for (const { text, offset } of tokenize(sql)) {
        expect([sql.slice(offset, offset + text.length), offset >= end]).toEqual([text, true]);
        expect(sql.slice(end, offset)).toMatch(/^(\s|--.*|\/\*[\s\S]*?\*\/)*$/);
        end = offset + text.length;
      }
    }),
    seeded(500),
  );
});

test('statements end where SQLite ends them', () => {
  const literal = awkward.map(quotedIn("'"));
  const select = spaced('SELECT', literal, 'AS', name);
  const body = spaced('BEGIN', select, ';', 'SELECT CASE 1 WHEN 1 THEN 2', 'END', ';', 'END');
  const trigger = spaced('CREATE', fc.constantFrom('', 'temp'), 'TRIGGER', name, 'AFTER INSERT ON plain', body);
  sqlite.run('CREATE TABLE plain (a)');
  fc.assert(
    fc.property(fc.array(spaced(fc.oneof(select, trigger), ';'), { maxLength: 4 }), gap, (statements, last) => {
      const sql = statements.join('') + last;
      let length = 0;
      const ends = Array.from(sqlite.iterateStatements(sql), (statement) => (length += statement.getSQL().length));
      const ours = splitStatements(sql).map((tokens) => tokens.at(-1));
      const semicolons = tokenize(sql).filter(({ text }) => text === ';');
      expect(ours.map((last) => semicolons.find(({ offset }) => offset > last.offset).offset + 1)).toEqual(ends);
    }),
    seeded(200),
  );
});

test('names and parameters are the ones that SQLite sees', () => {
  const parameter = fc.tuple(fc.constantFrom(...':@$'), soup([...'aé1_$'], 3)).map(([sign, rest]) => `${sign}p${rest}`);
  const column = spaced(fc.oneof(parameter, awkward.map(quotedIn("'"))), 'AS', name);
  fc.assert(
    fc.property(fc.array(column, { minLength: 1, maxLength: 4 }), (columns) => {
      const sql = `SELECT ${columns.join(',')}`;
      const bound = Object.fromEntries(parametersOf(sql).map(({ text }) => [text, text]));
      const [result] = sqlite.exec(sql, bound);
      const tokens = tokenize(sql);
      expect(tokens.filter((_, at) => at % 4 === 3).map(nameOf)).toEqual(result.columns);
      expect(tokens.filter((_, at) => at % 4 === 1).map(nameOf)).toEqual(result.values[0]);
      expect(sqlite.exec(`SELECT 1 AS ${quoteIdentifier(sql)}`)[0].columns).toEqual([sql]);
    }),
    seeded(200),
  );
});

test('the target of a write is the table that SQLite changes', () => {
  const write = (table: string) => {
    const target = fc.constantFrom(table, `main.${table}`, `"main" . ${table}`);
    const clause = fc.constantFrom('', 'WITH a(b) AS (SELECT (1)), "delete" AS (VALUES (2))');
    return fc.oneof(
      spaced(clause, fc.constantFrom('INSERT', 'insert or ignore', 'REPLACE'), 'INTO', target, 'VALUES (2)'),
      spaced(clause, fc.constantFrom('UPDATE', 'UPDATE OR REPLACE'), target, 'SET a = 2'),
      spaced(clause, 'DELETE', 'FROM', target),
    );
  };
  fc.assert(
    fc.property(
      name.chain((table) => fc.tuple(fc.constant(table), write(table))),
      ([table, sql]) => {
        sqlite.run(`BEGIN; CREATE TABLE ${table} (a); INSERT INTO ${table} VALUES (1)`);
        const parsed = parseStatement(sql);
        sqlite.run(parsed.sql);
        const rows = sqlite.exec(`SELECT * FROM ${quoteIdentifier(parsed.target)}`)[0]?.values;
        sqlite.run('ROLLBACK');
        expect(rows).not.toEqual([[1]]);
      },
    ),
    seeded(200),
  );
});

test('whatever passes the rules is one statement, which outlasts nothing; the rest is a UserError', () => {
  const statement = fc.constantFrom('BEGIN', 'SAVEPOINT a', 'PRAGMA recursive_triggers = ON', 'SELECT 1');
  const around = soup([...pieces, '\ufeff', '\f', '\v', '\0', 'EXPLAIN ', 'QUERY PLAN '], 3);
  fc.assert(
    fc.property(around, statement, around, statement, (...parts) => {
      for (const text of [parts.join(''), parts.slice(0, 3).join('')]) {
        let sql: string;
        try {
          ({ sql } = parseStatement(text));
        } catch (error) {
          expect(error).toBeInstanceOf(UserError);
          continue;
        }
        expect(sql).toBe(textOf(text, splitStatements(text)[0]));
        let statements = 0;
        try {
          for (const prepared of sqlite.iterateStatements(sql)) {
            statements++;
            prepared.step();
          }
        } catch {
          // SQLite's own refusal.
        }
        expect(statements).toBeLessThan(2);
        expect(sqlite.exec('BEGIN; PRAGMA recursive_triggers; COMMIT')[0].values).toEqual([[0]]);
      }
    }),
    seeded(1000),
  );
});

test('a breakpoint’s condition means what it does in JavaScript', () => {
  const text = soup([..."a'; -/*:$&|!="], 4);
  const space = fc.constantFrom('', ' ');
  const comparison = fc.oneof(
    fc.tuple(
      fc.constantFrom('order', 'args.order'),
      space,
      fc.constantFrom('==', '===', '!=', '!==', '<', '<=', '>', '>='),
      space,
      fc.integer({ min: -2, max: 2 }),
    ),
    fc.tuple(
      fc.constantFrom('año', 'input.año'),
      space,
      fc.constantFrom('===', '!='),
      text.map((each) => `"${each}"`),
    ),
  );
  const { condition } = fc.letrec((tie) => ({
    condition: fc
      .oneof(
        { maxDepth: 3 },
        comparison,
        fc.tuple(tie('condition'), space, fc.constantFrom('&&', '||'), space, tie('condition')),
        tie('condition').map((inner) => [`!(${inner})`]),
      )
      .map((parts) => parts.join('')),
  }));
  fc.assert(
    fc.property(condition, fc.integer({ min: -2, max: 2 }), text, (typed, order, año) => {
      const values = { order, año };
      const { statements, parameters } = expressionJob(typed, {
        arguments: values,
        context: {},
        dialect: sqliteDialect,
      });
      const expected = new Function('order', 'año', 'args', 'input', `return ${typed}`)(order, año, values, values);
      expect(sqlite.exec(statements[0], parameters)[0].values).toEqual([[Number(expected)]]);
    }),
    seeded(400),
  );
});
