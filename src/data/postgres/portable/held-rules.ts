import type { PortableStatement, QueryRules } from '../../../core/ports/portable-sql';
import { unlistedMark } from '../../sql/held-tables';
import { plainPattern } from '../../sql/plain-query';
import { quoteIdentifier } from '../../sql/tokens';
import type { OpenState } from '../branch/states';
import { parametersOf, tokenize } from '../dialect/tokenizer';
import type { Definitions } from '../jobs/inspect/definitions';
import type { Withheld } from '../jobs/model/guard';
import { Listed, unlistedQuery } from '../jobs/model/held-tables';
import { Masks } from '../jobs/model/masks';
import { standInName, withQuery } from '../jobs/model/stand-ins';
import { portableStatement } from './statement';

/** The stand-ins that Spotter would make, for each listed table that `guarded` lets a query read. */
export async function heldRules(
  open: OpenState,
  definitions: Definitions,
  { hidden, tables = {} }: Withheld,
  guarded: (sql: string) => Promise<string | undefined>,
): Promise<QueryRules['held']> {
  const catalog = await open.catalog();
  const listed = new Listed(catalog, definitions, tables);
  const found: NonNullable<QueryRules['held']>['listed'] = [];
  const unlisted = withQuery(quoteIdentifier(unlistedMark), unlistedQuery);
  const [plain, fenced] = [[unlisted], [unlisted]];
  for (const relation of listed.relations) {
    const { schema, name } = relation;
    const sql = `TABLE ${quoteIdentifier(schema)}.${quoteIdentifier(name)}`;
    const covered = await guarded(sql);
    if (covered === undefined) continue;
    found.push({ schema, name, ...(covered !== sql && { stand_in: standInName(relation) }) });
    if (covered === sql) continue;
    const tokens = tokenize(sql);
    const reach = listed.reachOf(tokens);
    const masks = await Masks.find(open.session, catalog, definitions, reach, hidden);
    await listed.readViews(open.session, reach);
    for (const queries of [plain, fenced])
      queries.push(
        withQuery(standInName(relation), listed.standInFor(relation, masks, tokens, queries === plain) ?? sql),
      );
  }
  const opening = (queries: string[]): Promise<PortableStatement> => {
    const sql = `WITH ${queries.join(', ')} SELECT`;
    const types = Object.fromEntries(parametersOf(sql).map(({ text }) => [text, ['string', 'number', 'boolean']]));
    return portableStatement(open.session, { sql, types });
  };
  const names = Object.keys(tables);
  return { names, listed: found, plain: await opening(plain), fenced: await opening(fenced), pattern: plainPattern };
}
