import * as v from 'valibot';
import { parseJson } from '../../../base/json';
import { mayNameClock, withHeldClock } from '../clock/rewrite';
import { Locale } from '../server/copy-server';
import { literalOf } from './rows';

/* The first and last lines of a saved script, and what they tell when it is loaded. */

/** The settings that change what SQL means. */
export const settings = ['search_path', 'TimeZone', 'default_text_search_config'];
const localeLine = /^-- Locale: (.*)/m;

export function openingFor(locale: Locale): string {
  return `-- Load into an empty PostgreSQL database with: psql -v ON_ERROR_STOP=1 -f FILE
-- Locale: ${JSON.stringify(locale)}
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SET check_function_bodies = off;
SET client_min_messages = warning;
SET xmloption = content;
`;
}

/** The settings outlast the script: for everyone if its role owns the database, and else for that role. */
export const closing = `RESET check_function_bodies;
DO $$ DECLARE name text; BEGIN
  FOREACH name IN ARRAY ARRAY[${settings.map(literalOf).join(', ')}] LOOP
    BEGIN
      EXECUTE format('ALTER DATABASE %I SET %s FROM CURRENT', current_database(), name);
    EXCEPTION WHEN insufficient_privilege THEN
      EXECUTE format('ALTER ROLE CURRENT_USER IN DATABASE %I SET %s FROM CURRENT', current_database(), name);
    END;
  END LOOP;
END $$;
`;

/** How its data was sorted, which no statement inside a database can change. */
export function localeOfScript(script: string): Locale | undefined {
  const locale = parseJson(localeLine.exec(script.slice(0, 1000))?.[1] ?? '');
  return v.is(Locale, locale) ? locale : undefined;
}

/** If not, cases of any time share one copy. A saved script gives every value of its rows, so its defaults do not count. */
export function mayReadClock(script: string): boolean {
  if (!localeOfScript(script) || !script.endsWith(closing)) return mayNameClock.test(script);
  const checks = script.match(/^(?! {2}\().*\bCHECK \(.*/gm) ?? [];
  return /^REFRESH MATERIALIZED VIEW /m.test(script) || checks.some((line) => withHeldClock(line) !== line);
}
