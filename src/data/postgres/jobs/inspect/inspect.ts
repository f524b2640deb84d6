import { messageOf, UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import type { Inspection, StatementFacts } from '../../../../core/ports/engine';
import type { OpenState } from '../../branch/states';
import type { Catalog } from '../../catalog/catalog';
import { isServerError } from '../../connection/errors';
import type { Session } from '../../connection/session';
import { errorText } from '../error-text';
import { prepare } from '../parameters/prepare';
import { parseStatement } from '../statement-rules';
import { Definitions, type Linked } from './definitions';
import { Reach } from './reach';
import { roleWarnings } from './role-warnings';
import { readSchemaObjects } from './schema-objects';
import { wholeRowsIn } from './whole-rows';

/** Prepares the statements, and runs none. The server checks grants only on running, so SELECT is enough. */
export async function inspect(open: OpenState, statementLists: string[][]): Promise<Inspection> {
  const { session } = open;
  // Compiling a query over the catalogs takes far longer than running it.
  await session.batch("SET LOCAL lock_timeout = '1s'; SET LOCAL jit = off");
  try {
    const catalog = await open.catalog();
    const facts = await factsOfAll(session, catalog, statementLists);
    const warnings = open.isLive ? await roleWarnings(session) : [];
    // A lock on a table that no tool uses must not keep the agent from loading.
    const described = await readSchemaObjects(session, catalog).then(
      (schema) => ({ schema }),
      (error: unknown) => ({ schema: [], schemaError: asLockError(error).message }),
    );
    return { tables: catalog.tables, ...described, facts, ...(warnings.length > 0 && { warnings }) };
  } catch (error) {
    throw asLockError(error);
  }
}

function isLockTimeout(error: unknown): boolean {
  return isServerError(error) && error.code === '55P03';
}

/** Any other error is thrown on. */
function asLockError(error: unknown): UserError {
  if (!isLockTimeout(error)) throw error;
  return new UserError(
    t`Another program holds a lock on a table, as a migration does, so the schema cannot be read. Try again when it has finished.`,
  );
}

export async function factsOfAll(session: Session, catalog: Catalog, lists: string[][]): Promise<StatementFacts[][]> {
  const statements = new Set(lists.flat());
  const found = new Map<string, StatementFacts>();
  if (statements.size > 0) {
    const definitions = await Definitions.read(session);
    for (const sql of statements) found.set(sql, await factsOf(session, catalog, definitions, sql));
  }
  return lists.map((list) => list.flatMap((sql) => found.get(sql) ?? []));
}

async function factsOf(
  session: Session,
  catalog: Catalog,
  definitions: Definitions,
  sql: string,
): Promise<StatementFacts> {
  const namesOf = (relations: Set<Linked>, isAny: boolean): string[] => {
    const known = isAny ? catalog.relations : [...relations].flatMap(({ oid }) => catalog.withOid(oid) ?? []);
    const tables = known.filter(({ kind }) => kind !== 'view');
    return [...new Set(tables.flatMap(({ oid, root }) => catalog.withOid(root ?? oid)?.name ?? []))].sort();
  };
  try {
    const statement = parseStatement(sql);
    const { description } = await prepare(session, statement.sql, () => 'null');
    const { writes, relations, written, readsAny, writesAny } = new Reach(definitions).addStatement(statement);
    const wholeRows = await wholeRowsIn(session, catalog, statement.tokens, description.fields, [...relations]);
    return {
      columns: description.fields.map(({ name }) => name),
      writes,
      reached: namesOf(relations, readsAny),
      written: namesOf(written, writesAny),
      ...(wholeRows && { wholeRows }),
    };
  } catch (error) {
    if (isServerError(error) && !isLockTimeout(error)) return { error: errorText(error) };
    if (error instanceof UserError && session.isOpen) return { error: messageOf(error) };
    throw error;
  }
}
