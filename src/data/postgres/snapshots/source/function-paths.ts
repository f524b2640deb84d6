import { isUserSchema } from '../../catalog/catalog';
import type { Session } from '../../connection/session';

/**
 * pg_restore has an empty search path, where a function in a CHECK, an index or a generated column cannot find what it
 * names without a schema. So those functions get the database's path until the result is called.
 */
export async function lendSearchPath(copy: Session): Promise<() => Promise<void>> {
  const { rows } = await copy.query(`
    SELECT p.oid::regprocedure FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
    WHERE ${isUserSchema} AND prokind = 'f' AND prosrc <> '' AND pg_get_userbyid(proowner) = current_user
      AND prolang IN (SELECT oid FROM pg_language WHERE lanpltrusted) AND prorettype <> 'trigger'::regtype
      AND NOT EXISTS (SELECT FROM unnest(proconfig) setting WHERE setting ^@ 'search_path=')`);
  const alterEach = async (change: string): Promise<void> => {
    if (rows.length > 0) await copy.batch(rows.map(([name]) => `ALTER FUNCTION ${name} ${change}`).join(';'));
  };
  await alterEach('SET search_path FROM CURRENT');
  return () => alterEach('RESET search_path');
}
