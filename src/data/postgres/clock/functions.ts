import { clockSchema } from '../catalog/catalog';
import { quoteLiteral } from '../values';
import { clockKeywords } from './rewrite';

/** Holds the time for one session. A copy's branches share it, and each can have a time of its own. */
export const timeSetting = 'spotter.now';

/** For the rest of a transaction the clock gives NULL, so that a CHECK lets rows return that were right in their time. */
export const ignoreClock = `SET LOCAL ${timeSetting} = none`;

const held = `${clockSchema}.held_time()`;
const now = `coalesce(${held}, pg_catalog.now())`;

type ClockFunction = [signature: string, type: string, value: string];

const functions: ClockFunction[] = [
  [
    'held_time()',
    'timestamptz',
    `coalesce(nullif(nullif(current_setting('${timeSetting}', true), ''), 'none')::timestamptz, ${clockSchema}.shared_time())`,
  ],
  ...['now', 'transaction_timestamp', 'statement_timestamp', 'clock_timestamp'].map(
    (name): ClockFunction => [`${name}()`, 'timestamptz', `coalesce(${held}, pg_catalog.${name}())`],
  ),
  ['timeofday()', 'text', `coalesce(to_char(${held}, 'Dy Mon DD HH24:MI:SS.US YYYY TZ'), pg_catalog.timeofday())`],
  ['age(timestamptz)', 'interval', `pg_catalog.age(${now}::date::timestamptz, $1)`],
  ['age(timestamp)', 'interval', `pg_catalog.age(${now}::date::timestamp, $1)`],
  ['age(xid)', 'integer', 'pg_catalog.age($1)'],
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

function definitionOf([signature, type, value]: ClockFunction): string {
  const volatility = /^(clock_timestamp|timeofday)/.test(signature) ? 'VOLATILE' : 'STABLE';
  return `CREATE OR REPLACE FUNCTION ${clockSchema}.${signature} RETURNS ${type} LANGUAGE sql ${volatility}
    RETURN CASE WHEN current_setting('${timeSetting}', true) IS DISTINCT FROM 'none' THEN ${value} END`;
}

/** Holds the time for every session that has no setting. Open ones see a new definition in their next transaction. */
export function shareTime(now: string | undefined): string {
  return definitionOf(['shared_time()', 'timestamptz', `${now ? quoteLiteral(now) : 'NULL'}::timestamptz`]);
}

/** What rewritten SQL calls. Each gives the held time, or else the real one. It can be run twice. */
export const clockFunctions = [
  `CREATE SCHEMA IF NOT EXISTS ${clockSchema}`,
  shareTime(undefined),
  ...functions.map(definitionOf),
  `DO $$ BEGIN CREATE OPERATOR ${clockSchema}.@ (RIGHTARG = text, FUNCTION = ${clockSchema}.relative_time);
    EXCEPTION WHEN duplicate_function THEN END $$`,
].join(';\n');
