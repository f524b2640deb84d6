import type { WholeRows } from '../../../../core/ports/engine';
import { keywordOf, type SqlToken } from '../../../sql/tokens';
import type { Catalog } from '../../catalog/catalog';
import type { Reply } from '../../connection/exchange';
import type { Session } from '../../connection/session';
import { identifierOf } from '../../dialect/names';
import { isCall } from '../code-facts';
import { usesOnlyShown } from '../column-use';
import { oids } from '../parameters/value-types';
import type { Linked } from './definitions';

/** A table's row, or a list of them. With $2, any other row too. */
const rowTypes = `
  SELECT FROM pg_type t JOIN pg_type item ON item.oid IN (t.oid, t.typelem) LEFT JOIN pg_class c ON c.oid = item.typrelid
  WHERE t.oid = ANY ($1) AND (c.relkind <> 'c' OR item.oid = 'record'::regtype AND $2)`;

/** Which of the tables that a statement reaches it could return whole in one value. */
export async function wholeRowsIn(
  session: Session,
  catalog: Catalog,
  tokens: SqlToken[],
  fields: Reply['fields'],
  reached: Linked[],
): Promise<WholeRows | undefined> {
  const [names, words] = [tokens.map(identifierOf), tokens.map(keywordOf)];
  // From version 18 on, RETURNING knows a row by these names too.
  const hasOtherName = words.includes('OLD') || words.includes('NEW');
  const tables = reached.flatMap(({ oid, name }) => {
    const relation = catalog.withOid(oid);
    if (!relation) return [];
    const shown = relation.columns.map((column) => column.name);
    const isByColumns = names.includes(name) && !hasOtherName && usesOnlyShown(tokens, { name, shown, hidden: [] });
    return isByColumns ? [] : relation.name;
  });
  if (fields.length === 0 || tables.length === 0) return undefined;

  const rowNames = names.flatMap((name, at) =>
    reached.some((each) => each.name === name) ? [name, names[words[at + 1] === 'AS' ? at + 2 : at + 1]] : [],
  );
  const isCast = names.some(
    (name, at) => name && rowNames.includes(name) && words[at - 1] !== '.' && words[at + 1] === '::',
  );
  const hasStar = words.some((word, at) => word === '*' && /^(SELECT|RETURNING|[.,])$/.test(words[at - 1] ?? ''));
  const { count } = await session.query(rowTypes, [fields.map(({ type }) => String(type)), String(hasStar)]);
  if (isCast || count > 0) return { as: 'text', tables };
  const hasJson =
    fields.some(({ type }) => type === oids.json || type === oids.jsonb) ||
    names.some((name, at) => name.includes('json') && isCall(tokens, at));
  return hasJson ? { as: 'json', tables } : undefined;
}
