import { defaultEngine, type EngineName } from '../core/log/data-state';
import { postgresDialect } from './postgres/dialect/dialect';
import type { Dialect } from './sql/dialect';
import { sqliteDialect } from './sqlite/dialect/dialect';

const dialects: Record<EngineName, Dialect> = { sqlite: sqliteDialect, postgres: postgresDialect };

/** `engine` comes from what the SQL belongs to: a data state, an agent's database or a tool. */
export function dialectOf(engine: EngineName | undefined): Dialect {
  return dialects[engine ?? defaultEngine];
}
