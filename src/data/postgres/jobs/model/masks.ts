import { hiddenMark } from '../../../../base/secrets';
import type { HiddenColumns } from '../../../../core/ports/engine';
import { quoteIdentifier, type SqlToken } from '../../../sql/tokens';
import type { Catalog } from '../../catalog/catalog';
import type { Session } from '../../connection/session';
import { quoteLiteral } from '../../values';
import { usesOnlyShown } from '../column-use';
import type { Definitions, Linked } from '../inspect/definitions';
import type { Reach } from '../inspect/reach';
import { type Exposure, findExposure } from './exposure';
import { withStandIns } from './stand-ins';

/** The stand-ins for the tables and views that would show a hidden column. */
export class Masks {
  private constructor(
    private readonly catalog: Catalog,
    private readonly definitions: Definitions,
    private readonly exposure: Exposure,
  ) {}

  /** Refuses a statement that gets at a hidden column where no mask can be put. */
  static async find(
    session: Session,
    catalog: Catalog,
    definitions: Definitions,
    reach: Reach,
    hidden: HiddenColumns = {},
  ): Promise<Masks> {
    const exposure: Exposure =
      Object.keys(hidden).length > 0
        ? await findExposure(session, catalog, definitions, reach, hidden)
        : { tables: new Map(), views: new Map() };
    return new Masks(catalog, definitions, exposure);
  }

  /** `within` are the views that it is the query of, whose names can only be those of its columns. */
  cover(sql: string, within: number[] = []): string {
    return withStandIns(sql, this.definitions, (relation, tokens) =>
      this.isNeeded(relation, tokens) && !within.includes(relation.oid) ? this.queryOf(relation, within) : undefined,
    );
  }

  /** Only where it must, since a stand-in has no primary key, and `GROUP BY id` then covers no other column. */
  isNeeded({ oid }: Linked, tokens: SqlToken[]): boolean {
    const table = this.exposure.tables.get(oid);
    return table ? !usesOnlyShown(tokens, table) : this.exposure.views.has(oid);
  }

  /** A WHERE can follow it. */
  queryOf({ oid, name }: Linked, within: number[] = []): string {
    const view = this.exposure.views.get(oid);
    if (view !== undefined) return `SELECT * FROM (${this.cover(view, [...within, oid])}) ${quoteIdentifier(name)}`;
    const { columns = [], qualified } = this.catalog.withOid(oid) ?? {};
    const hidden = this.exposure.tables.get(oid)?.hidden;
    const shown = columns.map(
      ({ name }) => `${hidden?.includes(name) ? `${quoteLiteral(hiddenMark)}::text AS ` : ''}${quoteIdentifier(name)}`,
    );
    return `SELECT ${shown.join(', ')} FROM ${qualified}`;
  }
}
