import { ownSchema } from '../catalog/catalog';
import { clockKeywords } from './rewrite';

/** Holds the time for one session. A copy's branches share it, and each can have a time of its own. */
export const timeSetting = 'spotter.now';
/** Its one row holds the time for every session that has no setting. */
export const timeTable = `${ownSchema}.clock`;

/** For the rest of a transaction the clock gives NULL, so that a CHECK lets rows return that were right in their time. */
export const ignoreClock = `SET LOCAL ${timeSetting} = none`;

const held = `${ownSchema}.held_time()`;
const now = `coalesce(${held}, pg_catalog.now())`;

type ClockFunction = [signature: string, type: string, value: string];

/** Those that stand for a function of PostgreSQL's. */
export const clockCalls: ClockFunction[] = [
  ...['now', 'transaction_timestamp', 'statement_timestamp', 'clock_timestamp'].map(
    (name): ClockFunction => [`${name}()`, 'timestamptz', `coalesce(${held}, pg_catalog.${name}())`],
  ),
  ['timeofday()', 'text', `coalesce(to_char(${held}, 'Dy Mon DD HH24:MI:SS.US YYYY TZ'), pg_catalog.timeofday())`],
  ['age(timestamptz)', 'interval', `pg_catalog.age(${now}::date::timestamptz, $1)`],
  ['age(timestamp)', 'interval', `pg_catalog.age(${now}::date::timestamp, $1)`],
  ['age(xid)', 'integer', 'pg_catalog.age($1)'],
];

const others: ClockFunction[] = [
  // With a precision, the caller's cast rounds the value.
  ...Object.entries(clockKeywords).flatMap(([name, type]) =>
    ['()', '(integer)'].map((given): ClockFunction => [name + given, type, `${now}::${type}`]),
  ),
  [
    'relative_time(text)',
    'text',
    `CASE WHEN ${held} IS NULL THEN $1 WHEN lower($1) = 'now' THEN ${held}::text
      ELSE (${held}::date + array_position('{yesterday,today,tomorrow}', lower($1)) - 2)::text END`,
  ],
];

export function definitionsIn(schema: string, functions: ClockFunction[]): string[] {
  return functions.map(([signature, type, value]) => {
    const volatility = /^(clock_timestamp|timeofday)/.test(signature) ? 'VOLATILE' : 'STABLE';
    return `CREATE OR REPLACE FUNCTION ${schema}.${signature} RETURNS ${type} LANGUAGE sql ${volatility}
      RETURN CASE WHEN current_setting('${timeSetting}', true) IS DISTINCT FROM 'none' THEN ${value} END`;
  });
}

/** What rewritten SQL calls. Each gives the held time, or else the real one. It can be run twice. */
export const clockFunctions = [
  `CREATE SCHEMA IF NOT EXISTS ${ownSchema}`,
  `CREATE TABLE IF NOT EXISTS ${timeTable} (held timestamptz)`,
  ...definitionsIn(ownSchema, [
    [
      'held_time()',
      'timestamptz',
      `coalesce(nullif(nullif(current_setting('${timeSetting}', true), ''), 'none')::timestamptz, (SELECT held FROM ${timeTable}))`,
    ],
    ...clockCalls,
    ...others,
  ]),
  `DO $$ BEGIN CREATE OPERATOR ${ownSchema}.@ (RIGHTARG = text, FUNCTION = ${ownSchema}.relative_time);
    EXCEPTION WHEN duplicate_function THEN END $$`,
].join(';\n');
