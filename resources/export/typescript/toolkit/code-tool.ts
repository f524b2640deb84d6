/** A tool from a module of your own, behind the same checks as the other tools. */
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Bindings, parametersOf, type Rows, type Transaction, tokensOf, transaction, type Value } from '../db.ts';
import { settings } from '../settings.ts';
import { authorize, inAuthorizedTurn } from './authorize.ts';
import { keysOf, withinLimits } from './results.ts';
import { valueText } from './text.ts';
import { checkOutput, type Definition, sqlValue, type Tool } from './tool.ts';
import { fillAll } from './variables.ts';

interface CodeDefinition extends Definition {
  file: string;
  exported: string;
  env?: Record<string, string>;
}

interface Exported {
  name?: string;
  run(input: unknown, scope: object): unknown;
}

type Given = unknown[] | Record<string, unknown>;

const endsTransaction = /^(BEGIN|COMMIT|END|ROLLBACK|SAVEPOINT|RELEASE|ATTACH|DETACH|PRAGMA|VACUUM)$/i;

/** Its writes through `db` are kept if it returns, and dropped if it throws. */
export function codeTool(tool: CodeDefinition): Tool {
  return {
    ...tool,
    isCode: true,
    async run(call) {
      Object.assign(process.env, fillAll(tool.env));
      const code = await load(tool.file, tool.exported);
      const work = async (db: Transaction): Promise<string> => {
        const value = await code.run(call.arguments, { db: databaseFor(db), context: call.context, signal: db.signal });
        const text = typeof value === 'string' ? value : (JSON.stringify(value, exactJson) ?? 'null');
        checkOutput(tool, typeof value === 'string' ? call.hide(value) : call.parseHidden(text));
        return withinLimits([call.hide(text)]);
      };
      if (tool.connects) return inAuthorizedTurn(call, () => transaction('deferred', work));
      return transaction('write', (db) => authorize(call, db).then(() => work(db)));
    },
  };
}

async function load(file: string, name: string): Promise<Exported> {
  const { default: main, ...named } = await import(pathToFileURL(join(settings.folder, file)).href);
  // A CommonJS module has its exports under `default`.
  const candidates = [
    ...Object.entries(named),
    ...Object.entries({ main, ...main }),
    ...Object.entries([main?.default].flat()),
  ];
  const found = (candidates as [string, Partial<Exported> | undefined][]).find(
    ([key, value]) => typeof value?.run === 'function' && (value.name ?? key) === name,
  );
  if (!found) throw new Error(`${file} exports no tool named ${name}`);
  return found[1] as Exported;
}

function databaseFor(db: Transaction): object {
  const run = async (sql: string, given: Given = []): Promise<Rows> => {
    const [verb = ''] = tokensOf(sql);
    if (endsTransaction.test(verb)) throw new Error(`${verb} is not allowed: a call already runs as one transaction`);
    return db.all(sql, bindingsOf(sql, given));
  };
  const all = async (sql: string, given?: Given): Promise<object[]> => {
    const rows = await run(sql, given);
    const keys = keysOf(rows);
    return rows.values.map((row) => Object.fromEntries(row.map((value, at) => [keys[at], plain(value)])));
  };
  return {
    all,
    one: async (sql: string, given?: Given) => (await all(sql, given))[0],
    execute: async (sql: string, given?: Given) => (await run(sql, given)).changed,
  };
}

function bindingsOf(sql: string, given: Given): Bindings {
  if (Array.isArray(given)) return given.map(sqlValue);
  return Object.fromEntries(
    parametersOf(sql).map((name) => {
      const key = [name, name.slice(1)].find((each) => Object.hasOwn(given, each));
      if (key === undefined)
        throw new Error(`The parameter ${name} has no value. Add "${name.slice(1)}" to the object`);
      return [name, sqlValue(given[key])];
    }),
  );
}

/** An integer stays a bigint only where a number would round it. */
function plain(value: Value): Value {
  return typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function exactJson(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (!(original instanceof Uint8Array) && typeof original !== 'bigint') return value;
  return typeof plain(original) === 'number' ? plain(original) : valueText(original);
}
