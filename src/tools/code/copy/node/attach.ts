/** ATTACH opens a file behind the driver's back, so its file name is replaced in the SQL or among the values. */
import { isObject } from '../../../../base/json';
import { programLocation } from './locations';
import { wrap } from './wrap';

/** Comments and quoted text come first, so that the word counts only as SQL. */
const attachOrQuoted =
  /--.*|\/\*[\s\S]*?\*\/|'[^']*'|"[^"]*"|(\battach\s+(?:database\s+)?)(?:'((?:[^']|'')*)'|"([^"]*)")(?=\s*as\b)/gi;
const attachesValue = /^\s*attach\s+(database\s+)?(\?|[:@$]\w)/i;
const runningMethods = ['run', 'get', 'all'];

export function redirectAttach(connection: object): object {
  wrap(connection, ['exec', 'prepare', ...runningMethods], (call, [sql, ...values]) => {
    if (typeof sql !== 'string' || !/attach/i.test(sql)) return call([sql, ...values]);
    if (!attachesValue.test(sql)) return call([redirectSql(sql), ...values]);
    const result = call([sql, ...redirectFirst(values)]);
    if (result !== connection && typeof result === 'object' && result !== null)
      wrap(result, ['bind', ...runningMethods], (run, given) => run(redirectFirst(given)));
    return result;
  });
  return connection;
}

function redirectSql(sql: string): string {
  return sql.replace(attachOrQuoted, (match, keywords?: string, text?: string, quotedName?: string) => {
    const instead = keywords && programLocation(text?.replaceAll("''", "'") ?? quotedName);
    return instead ? `${keywords}'${instead.replaceAll("'", "''")}'` : match;
  });
}

function redirectFirst(values: unknown[]): unknown[] {
  return values.map((value, at) => {
    if (at > 0) return value;
    if (Array.isArray(value)) return redirectFirst(value);
    if (!isObject(value)) return programLocation(value) ?? value;
    const [named, ...others] = Object.entries(value);
    return named && others.length === 0 ? { [named[0]]: programLocation(named[1]) ?? named[1] } : value;
  });
}
