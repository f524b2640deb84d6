import { own } from '../../../base/json';
import type { PortableRequest, PortableStatement } from '../../../core/ports/portable-sql';
import { isServerError } from '../connection/errors';
import type { Session } from '../connection/session';
import { parametersOf } from '../dialect/tokenizer';
import { type Prepared, prepare } from '../jobs/parameters/prepare';
import { isList, type Kind, numberTypes, oids, typesOfKind } from '../jobs/parameters/value-types';
import { parseStatement } from '../jobs/statement-rules';

type Parameter = NonNullable<PortableStatement['parameters']>[number];

const numbers: Kind[] = ['int2', 'int4', 'int8', 'decimal'];
const kindsOfType: Record<string, Kind[]> = {
  string: ['text'],
  integer: numbers,
  number: numbers,
  boolean: ['bool'],
  array: ['list', 'integers', 'decimals'],
  object: ['object'],
};
const typeNames = new Map(Object.entries(oids).map(([name, oid]) => [oid, name.replace('List', '[]')]));

/** Finds the types as `bind` would, for each kind of value of each parameter while the others keep their usual kind. */
export async function portableStatement(
  session: Session,
  { sql: written, types }: PortableRequest['statements'][number],
): Promise<PortableStatement> {
  const { sql } = parseStatement(written);
  const kindsOf = (name: string): Kind[] => {
    const named = (own(types, name) ?? []).flatMap((type) => own(kindsOfType, String(type)) ?? []);
    const any = (Object.keys(typesOfKind) as Kind[]).filter((kind) => kind !== 'bytes');
    return [...new Set<Kind>([...(named.length > 0 ? named : any), 'null'])];
  };
  const attempt = (kindOf: (name: string) => Kind): Promise<Prepared | undefined> =>
    prepare(session, sql, kindOf).catch((error: unknown) => (isServerError(error) ? undefined : Promise.reject(error)));
  const usualKind = (name: string): Kind => kindsOf(name)[0] ?? 'null';
  const usual = (await attempt(usualKind)) ?? (await prepare(session, sql, () => 'null'));
  const parameters = usual.slots.map(({ name }): Parameter => ({ name }));
  for (const name of new Set(parametersOf(sql).map(({ text }) => text))) {
    for (const kind of kindsOf(name)) {
      const found =
        kind === usualKind(name) ? usual : await attempt((each) => (each === name ? kind : usualKind(each)));
      for (const [at, parameter] of parameters.entries()) {
        if (parameter.name !== name || found?.text !== usual.text) continue;
        const [told, type = 0] = [found.types[at], found.description.parameterTypes[at]];
        if (told) parameter.types = { ...parameter.types, [kind]: typeNames.get(told) ?? '' };
        if (kind === 'bool' && numberTypes.includes(type)) parameter.takes ??= 'number';
        if (type === oids.bytea) parameter.takes = 'bytes';
        if (isList(kind) && (await isArray(session, type))) parameter.takes = 'array';
      }
    }
  }
  const numbered = parseStatement(usual.text);
  return {
    sql: numbered.sql,
    ...(numbered.unlocked !== numbered.sql && { reading: numbered.unlocked }),
    ...(parameters.length > 0 && { parameters }),
  };
}

async function isArray(session: Session, type: number): Promise<boolean> {
  const query = "SELECT FROM pg_catalog.pg_type WHERE oid = $1 AND typcategory = 'A'";
  return (await session.query(query, [String(type)])).rows.length > 0;
}
