import { UserError } from '../../../../base/errors';
import type { HeldTables } from '../../../../core/ports/engine';
import { unlistedMark, whereOf } from '../../../sql/held-tables';
import { quoteIdentifier, type SqlToken } from '../../../sql/tokens';
import type { Catalog } from '../../catalog/catalog';
import type { Session } from '../../connection/session';
import { mentionAt } from '../code-facts';
import type { Definitions, Linked, Routine } from '../inspect/definitions';
import { Reach } from '../inspect/reach';
import { queriesOfViews } from './exposure';
import type { Masks } from './masks';
import { withStandIns } from './stand-ins';

/** A column can have a table's name, so the name itself is let through. This fails only if it is read from. */
export const unlistedQuery = `SELECT WHERE '${unlistedMark}'::text::boolean`;

/** The server's other functions of this name tell of tables: their sizes, or how they are defined. */
const blindFunctions = /^pg_(typeof|collation_for|input_is_valid|sleep|size_(pretty|bytes)|column_size)$/;

/** OFFSET keeps conditions out. UNION keeps the planner from trying them on its statistics, which hold real values. */
function fenced(query: string, rule: true | string = true): string {
  return `${query}${whereOf(rule)} UNION ALL ${query} WHERE false OFFSET 0`;
}

/** The only tables and rows that the model's SQL may read. */
export class Listed {
  private readonly rules = new Map<number, true | string>();
  private views = new Map<number, string>();

  constructor(
    catalog: Catalog,
    private readonly definitions: Definitions,
    tables: HeldTables,
  ) {
    for (const [name, rule] of Object.entries(tables)) this.rules.set(catalog.find(name)?.oid ?? 0, rule);
  }

  get relations(): Linked[] {
    return [...this.rules.keys()].flatMap((oid) => this.definitions.relations.get(oid) ?? []);
  }

  /** What a statement gets at through the listed tables. A function is out of a stand-in's reach, and may be refused. */
  reachOf(tokens: SqlToken[]): Reach {
    const { definitions } = this;
    const parameter = tokens.find(({ kind }) => kind === 'parameter');
    if (parameter) throw new UserError(`${parameter.text} is not allowed here. Write the value in the SQL.`);
    const routines = definitions.routinesIn(tokens, true);
    const refused = routines.find((routine) => !this.staysWithin(routine));
    if (refused) {
      throw new UserError(
        `The function ${refused.name} is not allowed here, since it could read other rows. Select from the tables themselves.`,
      );
    }
    const named = tokens.flatMap((_, at) => definitions.relationsNamed(mentionAt(tokens, at), false));
    return new Reach(definitions, 'model').add({
      relations: named.flatMap(({ oid }) => (this.rules.has(oid) ? oid : [])),
      routines: routines.map(({ oid }) => oid),
    });
  }

  /** Reads the queries of the views that a statement gets at, and that lead to a rule. `standInFor` needs them. */
  async readViews(session: Session, { relations }: Reach): Promise<void> {
    const leadsToRule = ({ oid }: Linked): boolean =>
      [...new Reach(this.definitions, 'model').add({ relations: [oid], routines: [] }).relations].some(this.hasRule);
    const views = [...relations].filter((each) => each.kind === 'v' && !this.hasRule(each) && leadsToRule(each));
    this.views = await queriesOfViews(
      session,
      views.map(({ oid }) => oid),
    );
  }

  /** Undefined for a table that is read as it is. */
  standInFor(relation: Linked, masks: Masks, tokens: SqlToken[], isPlain: boolean): string | undefined {
    const rule = this.rules.get(relation.oid);
    if (rule === undefined) return unlistedQuery;
    if (this.views.has(relation.oid)) return fenced(this.viewUnderRules(relation, masks, []));
    const [isView, hasRule] = [relation.kind === 'v', rule !== true];
    // A view's own expressions could fail on a row that the rule leaves out.
    const isFenced = isPlain ? isView && hasRule : isView || hasRule;
    if (!isFenced && !hasRule && !masks.isNeeded(relation, tokens)) return undefined;
    const all = masks.queryOf(relation);
    return isFenced ? fenced(all, rule) : all + whereOf(rule);
  }

  /** The view's query, with stand-ins for what it reads. `within` is as in `Masks.cover`. */
  private viewUnderRules({ oid, name }: Linked, masks: Masks, within: number[]): string {
    const inside = [...within, oid];
    const query = withStandIns(this.views.get(oid) ?? '', this.definitions, (relation, tokens) => {
      if (inside.includes(relation.oid)) return undefined;
      if (this.hasRule(relation)) return this.standInFor(relation, masks, tokens, false);
      if (this.views.has(relation.oid)) return this.viewUnderRules(relation, masks, inside);
      return masks.isNeeded(relation, tokens) ? masks.queryOf(relation) : undefined;
    });
    return `SELECT * FROM (${query}) ${quoteIdentifier(name)}`;
  }

  private readonly hasRule = ({ oid }: Linked): boolean => typeof this.rules.get(oid) === 'string';

  private staysWithin({ oid }: Routine): boolean {
    const { relations, routines } = new Reach(this.definitions, 'model').add({ relations: [], routines: [oid] });
    const isWhole = (relation: Linked | undefined): boolean =>
      !!relation &&
      (this.rules.has(relation.oid)
        ? this.rules.get(relation.oid) === true
        : relation.parents.some((parent) => isWhole(this.definitions.relations.get(parent))));
    return (
      [...relations].every(isWhole) &&
      [...routines].every(({ name }) => !/^pg_/.test(name) || blindFunctions.test(name))
    );
  }
}
