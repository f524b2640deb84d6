import { clockSchema } from '../catalog/catalog';
import type { Session } from '../connection/session';
import { quoteLiteral } from '../values';
import { shareTime, timeSetting } from './functions';
import { hasClock, installClock } from './install';
import { withHeldClock } from './rewrite';

/* Only a case's run has a time, and it is on a copy of the case's own. So no other copy is ever rewritten. */

/** The session, on a copy, has this time while the work lasts. The work must leave no transaction open. */
export async function atTime<T>(session: Session, now: string | undefined, work: () => Promise<T>): Promise<T> {
  if (now === undefined) return work();
  await installClock(session);
  await session.batch(setTime(now));
  try {
    return await work();
  } finally {
    if (session.isOpen) await session.batch(`RESET ${timeSetting}`).catch(() => session.close());
  }
}

/** A statement as it is run on a state with this time. */
export function sqlAt(sql: string, now: string | undefined): string {
  return now === undefined ? sql : withHeldClock(sql);
}

/** The statement that holds a session's time. */
export function setTime(now: string | undefined): string {
  return now === undefined ? '' : `SET ${timeSetting} = ${quoteLiteral(now)}`;
}

/**
 * Holds the time for every connection to a clone, open ones too, or with no time lets it run again. Connections that
 * are made after the first call also get it from `now()` in their own SQL, though not from CURRENT_DATE and the other
 * keywords. The session must have no transaction open.
 */
export async function holdTimeInClone(session: Session, now: string | undefined): Promise<void> {
  if (now === undefined) {
    if (await hasClock(session)) await session.batch(shareTime(undefined));
    return;
  }
  await installClock(session);
  await session.batch(`${shareTime(now)};
    DO $$ DECLARE path text := regexp_replace(current_setting('search_path'), '(^|,) *(pg_catalog|${clockSchema})\\M', '', 'g');
    BEGIN
      -- PostgreSQL's own functions are found first, unless the path gives them a place.
      PERFORM set_config('search_path', ltrim(path || ', ${clockSchema}, pg_catalog', ', '), true);
      EXECUTE format('ALTER DATABASE %I SET search_path FROM CURRENT', current_database());
      EXECUTE format('ALTER ROLE CURRENT_USER IN DATABASE %I RESET search_path', current_database());
    END $$`);
}
