import { UserError } from '../../../../base/errors';
import { own } from '../../../../base/json';
import { t } from '../../../../base/l10n';
import { memoByObject } from '../../../../base/memo';
import type { Cell } from '../../../../core/log/rows';
import type { Request } from '../../connection/exchange';
import type { Session } from '../../connection/session';
import { parametersOf } from '../../dialect/tokenizer';
import { type Prepared, prepare } from './prepare';
import { isList, type Kind, kindOf, valueText } from './value-types';

interface Binding extends Prepared {
  arrayTypes: number[];
}

const bindingsOf = memoByObject((_session: Session) => new Map<string, Binding>());
const mostBindings = 200;

/** After a failure, since a column of the user's database may have another type by now. */
export function forgetBindings(session: Session): void {
  bindingsOf(session).clear();
}

/** The statement as the server takes it. The values travel beside its text, and never in it. */
export async function bind(session: Session, sql: string, parameters: Record<string, Cell>): Promise<Request> {
  const names = parametersOf(sql).map(({ text }) => text);
  if (names.length === 0) return { text: sql };
  const cellNamed = (name: string): Cell => {
    const cell = own(parameters, name);
    if (cell !== undefined) return cell;
    throw new UserError(() => t`The parameter ${name} has no value. Supply one, or write the value in the SQL.`);
  };
  const kinds = new Map(names.map((name) => [name, kindOf(cellNamed(name))]));
  const [known, key] = [bindingsOf(session), `${[...kinds.values()]} ${sql}`];
  const binding = known.get(key) ?? (await findBinding(session, sql, kinds));
  if (known.size >= mostBindings) known.clear();
  known.set(key, binding);
  const { text, types, slots, description, arrayTypes } = binding;
  const values = slots.map(({ name }, at) => {
    const type = description.parameterTypes[at] ?? 0;
    return valueText(name, cellNamed(name), { type, isArray: arrayTypes.includes(type) });
  });
  return { text, types, values };
}

async function findBinding(session: Session, sql: string, kinds: Map<string, Kind>): Promise<Binding> {
  const prepared = await prepare(session, sql, (name) => kinds.get(name) ?? 'null');
  if (![...kinds.values()].some(isList)) return { ...prepared, arrayTypes: [] };
  const { rows } = await session.query(
    "SELECT oid FROM pg_catalog.pg_type WHERE oid = ANY ($1) AND typcategory = 'A'",
    [prepared.description.parameterTypes.map(String)],
  );
  return { ...prepared, arrayTypes: rows.flat().map(Number) };
}
