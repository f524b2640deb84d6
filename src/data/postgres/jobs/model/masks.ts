import { UserError } from '../../../../base/errors';
import { memoByObject } from '../../../../base/memo';
import { hiddenMark } from '../../../../base/secrets';
import type { HiddenColumns } from '../../../../core/ports/engine';
import { keywordOf, quoteIdentifier, replaceTokens, type SqlToken } from '../../../sql/tokens';
import type { OpenState } from '../../branch/states';
import type { Catalog } from '../../catalog/catalog';
import { isReserved } from '../../dialect/names';
import { tokenize } from '../../dialect/tokenizer';
import { quoteLiteral } from '../../values';
import { isCall, mentionAt } from '../code-facts';
import { usesOnlyShown } from '../column-use';
import type { Definitions, Linked } from '../inspect/definitions';
import type { Reach } from '../inspect/reach';
import { type Exposure, findExposure } from './exposure';

/*
 * A name is looked up among WITH queries first, so one of them can stand in for a table, and not even a WHERE learns
 * what it leaves out. Unlike a temporary view it needs no write, so it works on a standby too.
 */

export class Masks {
  private constructor(
    private readonly catalog: Catalog,
    private readonly definitions: Definitions,
    private readonly exposure: Exposure,
  ) {}

  /** Refuses a statement that gets at a hidden column where no mask can be put. */
  static async find(open: OpenState, definitions: Definitions, reach: Reach, hidden: HiddenColumns): Promise<Masks> {
    const catalog = await open.catalog();
    return new Masks(catalog, definitions, await findExposure(open.session, catalog, definitions, reach, hidden));
  }

  /**
   * The query, with a stand-in for each table and view that would show a hidden column. `within` are the
   * views that it is the query of, whose names can only be those of its columns.
   */
  cover(sql: string, within: number[] = []): string {
    const tokens = tokenize(sql);
    const needsMask = memoByObject((relation: Linked) => this.needsMask(relation, tokens));
    const standIns = new Map<string, Linked>();
    const edits = new Map<SqlToken, string>();
    for (const [at, token] of tokens.entries()) {
      const mention = mentionAt(tokens, at);
      const [relation] = this.definitions.relationsNamed(mention, false);
      if (!relation || !needsMask(relation) || within.includes(relation.oid)) continue;
      const start = startOfName(tokens, at);
      const before = keywordOf(tokens[tokens[start - 1]?.text === '(' ? start - 2 : start - 1]);
      if (before === 'ONLY' && relation.children.length > 0)
        throw new UserError(`ONLY cannot be used on ${relation.name}, which has hidden columns. Leave it out.`);
      if (mention.qualifier === undefined) standIns.set(relation.name, relation);
      else if (!isCall(tokens, at)) {
        // A WITH query has no schema. It gets a name that nothing else has, and goes by the table's.
        const name = `spotter ${relation.oid}`;
        const next = tokens[at + 1];
        const hasAlias =
          keywordOf(next) === 'AS' || next?.kind === 'identifier' || (next?.kind === 'word' && !isReserved(next));
        const alias = hasAlias || before === 'TABLE' ? '' : quoteIdentifier(relation.name);
        for (const qualifier of tokens.slice(start, at)) edits.set(qualifier, ' ');
        if (next?.text === '.') continue;
        edits.set(token, `${quoteIdentifier(name)} ${alias} `);
        standIns.set(name, relation);
      }
    }
    if (standIns.size === 0) return sql;
    if (!isBalanced(tokens)) throw new UserError('The brackets do not match. Check each ( and ).');
    const queries = [...standIns].map(
      ([name, relation]) => `${quoteIdentifier(name)} AS NOT MATERIALIZED (${this.queryOf(relation, within)})`,
    );
    const edited = tokens.filter((token) => edits.has(token));
    const query = replaceTokens(sql, edited, (token) => edits.get(token) ?? '');
    return `WITH ${queries.join(', ')} SELECT * FROM (${query}\n) covered`;
  }

  /** Only where it must, since a stand-in has no primary key, and `GROUP BY id` then covers no other column. */
  private needsMask({ oid }: Linked, tokens: SqlToken[]): boolean {
    const table = this.exposure.tables.get(oid);
    return table ? !usesOnlyShown(tokens, table) : this.exposure.views.has(oid);
  }

  private queryOf({ oid }: Linked, within: number[]): string {
    const view = this.exposure.views.get(oid);
    if (view !== undefined) return this.cover(view.replace(/;\s*$/, ''), [...within, oid]);
    const { columns = [], qualified } = this.catalog.withOid(oid) ?? {};
    const hidden = this.exposure.tables.get(oid)?.hidden;
    const shown = columns.map(
      ({ name }) => `${hidden?.includes(name) ? `${quoteLiteral(hiddenMark)}::text AS ` : ''}${quoteIdentifier(name)}`,
    );
    return `SELECT ${shown.join(', ')} FROM ${qualified}`;
  }
}

function startOfName(tokens: SqlToken[], at: number): number {
  return tokens[at - 1]?.text === '.' && at >= 2 ? startOfName(tokens, at - 2) : at;
}

/** Or the query could close the bracket that is put around it. */
function isBalanced(tokens: SqlToken[]): boolean {
  let depth = 0;
  for (const { text } of tokens) if (depth >= 0) depth += Number(text === '(') - Number(text === ')');
  return depth === 0;
}
