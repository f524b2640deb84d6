import type { Session } from '../../../src/data/postgres/connection/session';

export const patiently = { timeout: 20_000 };

/** No cancel request ends it. */
export const stubborn =
  'DO $$ BEGIN LOOP BEGIN PERFORM pg_sleep(600); EXCEPTION WHEN query_canceled THEN END; END LOOP; END $$';

export async function firstValue(session: Session, sql: string) {
  return (await session.query(sql)).rows[0]?.[0];
}
