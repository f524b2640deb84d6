import { nameOf, quoteIdentifier } from '../../../sql/tokens';
import { tokenize } from '../../dialect/tokenizer';
import { quoteLiteral } from '../../values';
import { briefly, type Copy } from '../copies';
import {
  availableOn,
  creationOf,
  isHarmless,
  mayNotCreate,
  missingExtension,
  reachesOutside,
  sharingWith,
} from '../extensions';
import type { Statement } from './statements';

const lentSchema = '_spotter_setup';

/** By a statement's offset: the SQL to run in its place, or undefined to leave it out. */
export type Replacements = Map<number, string | undefined>;

/**
 * Lets a script create the harmless extensions that need a superuser, each by a function that does only that and is
 * gone after the work. Other extensions that its role could not create are left out, as from a source's copy.
 */
export async function withExtensions(
  { server, name: database }: Copy,
  statements: Statement[],
  signal: AbortSignal | undefined,
  work: (replacements: Replacements) => Promise<void>,
): Promise<void> {
  const [owner, admin] = [server.addressOf(database), server.adminAddressOf(database)];
  const creations = statements.filter(({ outline }) => outline.startsWith('CREATE EXTENSION '));
  const available = creations.length > 0 ? await briefly(owner, signal, availableOn) : undefined;
  const replacements: Replacements = new Map();
  const lent: string[] = [];
  for (const statement of creations) {
    const { name, schema } = extensionIn(statement);
    const isTrusted = reachesOutside(name) ? false : available?.get(name);
    if (isTrusted === undefined) throw missingExtension(name, server.major);
    if (isTrusted) continue;
    const call = `${lentSchema}.create_${lent.length}()`;
    replacements.set(statement.offset, isHarmless(name) ? `SELECT ${call}` : undefined);
    if (!isHarmless(name)) continue;
    const body = `BEGIN ${creationOf(name, schema)} CASCADE;
      EXCEPTION WHEN insufficient_privilege THEN RAISE USING MESSAGE = ${quoteLiteral(mayNotCreate(name))}; END`;
    lent.push(`CREATE FUNCTION ${call} RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS ${quoteLiteral(body)}`);
  }
  if (lent.length === 0) return work(replacements);
  const usage = `GRANT USAGE ON SCHEMA ${lentSchema} TO ${quoteIdentifier(owner.user ?? '')}`;
  const lend = [`CREATE SCHEMA ${lentSchema}`, usage, sharingWith(owner), ...lent].join(';');
  await briefly(admin, signal, (session) => session.batch(lend));
  await work(replacements);
  await briefly(admin, signal, (session) => session.batch(`DROP SCHEMA ${lentSchema} CASCADE`));
}

function extensionIn({ sql, outline }: Statement): { name: string; schema?: string } {
  const words = tokenize(sql).map((token) => (token.kind === 'word' ? token.text.toLowerCase() : nameOf(token)));
  const [name = '', ...rest] = words.slice(outline.includes(' IF NOT EXISTS ') ? 5 : 2);
  return { name, schema: rest.includes('schema') ? rest[rest.indexOf('schema') + 1] : undefined };
}
