import { UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import { nameOf } from '../../connection/address';
import type { Source } from '../source/source';

/** Names all that is missing at once. What the source's triggers need, the server names when they run. */
export async function requireGrants({ session, tables, ids, plan }: Source): Promise<void> {
  const needs = new Map<string, Set<string>>();
  const need = (name: string, right: 'SELECT' | 'INSERT' | 'UPDATE' | 'DELETE'): void => {
    const { may, qualified } = tables.get(name);
    if (!may[right]) needs.set(qualified, (needs.get(qualified) ?? new Set<string>()).add(right));
  };
  for (const journal of plan.steps.flatMap(({ changes }) => changes?.journal ?? [])) {
    // Rows that a trigger adds to a table which the role cannot read, such as an audit log, are only counted.
    for (const { table, updated, deleted } of journal.counts) if (updated + deleted > 0) need(table, 'SELECT');
    for (const { table, before, after } of journal.direct) {
      need(table, 'SELECT');
      need(table, before ? (after ? 'UPDATE' : 'DELETE') : 'INSERT');
    }
  }
  const { rows } = await session.query(
    `SELECT quote_ident(current_user), current_setting('track_counts'), (SELECT string_agg(name, ', ')
      FROM unnest($1::text[]) name WHERE NOT has_sequence_privilege(to_regclass(name), 'USAGE'))`,
    [ids.names],
  );
  const [role, isCounting, sequences] = rows[0] ?? [];
  const grants = [...needs].map(([table, rights]) => `GRANT ${[...rights].join(', ')} ON ${table} TO ${role};`);
  if (sequences) grants.push(`GRANT USAGE ON SEQUENCE ${sequences} TO ${role};`);
  const name = nameOf(session.address);
  if (grants.length > 0)
    throw new UserError(
      t`Nothing was applied to ${name}: the role ${String(role)} may not write these rows. Apply as another role, or have the owner run: ${grants.join(' ')}`,
    );
  if (isCounting !== 'on')
    throw new UserError(
      t`Nothing was applied to ${name}: track_counts is off there, so what triggers and cascades write cannot be checked. Turn it on, then apply again.`,
    );
}
