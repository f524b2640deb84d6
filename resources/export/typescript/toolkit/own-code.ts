/** Runs a tool from a module of your own. Its writes through `db` are kept if it returns, and dropped if it throws. */
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Rows, type Transaction, transaction } from '../db.ts';
import { settings } from '../settings.ts';
import { type Call, checkAuthorized } from './checks.ts';
import { forCode } from './context.ts';
import { expandAll, finish, whileAuthorized } from './external.ts';
import { forModule, type Given, runForModule } from './module-sql.ts';
import { toText, uniqueNames } from './results.ts';

type ModuleTool = { name?: string; run(input: unknown, scope: object): unknown };
/** `connects`: the code opens the database itself. */
type Source = { file: string; name: string; env?: Record<string, string>; connects?: boolean };

export async function runCode(call: Call, { file, name, env, connects }: Source): Promise<string> {
  Object.assign(process.env, expandAll(env));
  const tool = await loadTool(file, name);
  const work = async (db: Transaction): Promise<string> => {
    const value = await tool.run(call.arguments, { db: moduleDatabase(db), context: forCode(call), signal: db.signal });
    if (typeof value === 'string') return finish(call, value);
    const text = JSON.stringify(value, exactJson) ?? 'null';
    return finish(call, text, JSON.parse(text));
  };
  if (connects) return whileAuthorized(call, () => transaction('deferred', work));
  return transaction('write', (db) => checkAuthorized(call, db).then(() => work(db)));
}

async function loadTool(file: string, name: string): Promise<ModuleTool> {
  const { default: main, ...named } = await import(pathToFileURL(join(settings.folder, file)).href);
  // A CommonJS module has its exports under `default`.
  const exported = [named, { main, ...main }, [main?.default].flat()].flatMap(Object.entries<ModuleTool | undefined>);
  const found = exported.find(([key, value]) => typeof value?.run === 'function' && (value.name ?? key) === name)?.[1];
  if (!found) throw new Error(`${file} exports no tool named ${name}.`);
  return found;
}

function moduleDatabase(db: Transaction): object {
  const run = (sql: string, given: Given = []): Promise<Rows> => runForModule(db, sql, given);
  const all = async (sql: string, given?: Given): Promise<object[]> => {
    const { columns, values } = await run(sql, given);
    const keys = uniqueNames(columns);
    return values.map((row) => Object.fromEntries(row.map((value, at) => [keys[at], numberIfExact(forModule(value))])));
  };
  return {
    all,
    one: async (sql: string, given?: Given) => (await all(sql, given))[0],
    execute: async (sql: string, given?: Given) => (await run(sql, given)).changed,
  };
}

function numberIfExact(value: unknown): unknown {
  return typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function exactJson(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (Object(original).image?.source?.bytes) return '[image content left out]';
  if (!(original instanceof Uint8Array) && typeof original !== 'bigint') return value;
  return typeof numberIfExact(original) === 'number' ? Number(original) : toText(original);
}
