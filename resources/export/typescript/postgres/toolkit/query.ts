/** Runs SQL that the model wrote. It can only read, and only what query.json lets through. */
import { readFileSync } from 'node:fs';
import { transaction } from '../db.ts';
import { type Call, checkAuthorized } from './checks.ts';
import { readHeld, splitTokens } from './held.ts';
import { jsonLines, withinLimits } from './results.ts';
import { checkRows, hideRows } from './sql.ts';

const guard = readFileSync(new URL('guard.sql', import.meta.url), 'utf8');
const allRules = JSON.parse(readFileSync(new URL('../query.json', import.meta.url), 'utf8'));
const refusals: Record<string, string> = {
  refused: "is not allowed here, even inside a string. Read the database's own tables without it.",
  unmasked: 'has hidden columns, so it can be read only by its bare name, with no schema and no ONLY.',
};

export function runQuery(call: Call): Promise<string> {
  const [sql, rules] = [`${call.arguments.sql}`, allRules[call.name]];
  return transaction('read', async (db) => {
    await checkAuthorized(call, db);
    // Compiling a query over the catalogs takes far longer than running it.
    await db.send('SET LOCAL jit = off');
    const tokens = rules.held ? splitTokens(sql) : [];
    const code = rules.held ? tokens.map((each) => (/^ ?(e?'|\$)/i.test(each) ? ' ' : each)).join('') : sql;
    const found = (await db.send(guard, [code, JSON.stringify(rules)], [], Infinity)).values;
    const masks = found.map(([name, verdict]) => {
      if (verdict !== 'masked') throw new Error(`${name} ${refusals[`${verdict}`]}`);
      return rules.masks[`${name}`];
    });
    // A WITH query takes each table's name, so not even a WHERE learns what it leaves out.
    const covered = masks.length > 0 ? `WITH ${masks} SELECT * FROM (${sql.replace(/;\s*$/, '')}\n) covered` : sql;
    const rows = hideRows(call, await (rules.held ? readHeld(call, db, tokens, rules.held) : db.read(covered)));
    checkRows(call, rows);
    return withinLimits(jsonLines(rows), rows.more, { asList: true });
  });
}
