/** In a tool's process: records the SQL that runs on the copy. */
import { appendFileSync } from 'node:fs';
import { isObject } from '../../../../base/json';
import { toCell } from '../../values';
import { traceFileOf } from '../side-files';
import { waitForFile } from './host-link';
import { wrap } from './wrap';

const runningMethods = ['run', 'get', 'all', 'each', 'iterate'];

/** The host writes the copy when the trace file appears. */
export function waitForCopy(copy: string): void {
  appendFileSync(traceFileOf(copy), '\n');
  waitForFile(copy);
}

function appendTrace(copy: string, sql: unknown, given: unknown[]): void {
  const values = given.filter((value) => typeof value !== 'function').flat();
  const [named] = values;
  let line: unknown = null;
  try {
    const parameters =
      isObject(named) && !ArrayBuffer.isView(named)
        ? Object.fromEntries(Object.entries(named).map(([name, value]) => [name, toCell(value, name)]))
        : values.map((value) => toCell(value, ''));
    line = { sql, parameters };
  } catch {
    // Only the driver can convert this value. A null line marks the trace as incomplete.
  }
  appendFileSync(traceFileOf(copy), `${JSON.stringify(line)}\n`);
}

/** Calls `after` each time one of these methods returns. */
function watch(target: object, names: string[], after: (args: unknown[], result: unknown) => void): void {
  wrap(target, names, (call, args) => {
    const result = call(args);
    after(args, result);
    return result;
  });
}

export function traceConnection(connection: object, copy: string): object {
  watch(connection, ['exec', ...runningMethods], ([sql, ...values]) => appendTrace(copy, sql, values));
  watch(connection, ['prepare'], ([sql], statement) => {
    let bound: unknown[] = [];
    watch(statement as object, ['bind'], (values) => (bound = values));
    watch(statement as object, runningMethods, (values) => appendTrace(copy, sql, [...bound, ...values]));
  });
  return connection;
}
