import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';

export type NodeSqlite = typeof import('node:sqlite');

export function loadNodeSqlite(): NodeSqlite | undefined {
  const { emitWarning } = process;
  // Loading prints an ExperimentalWarning that the user can do nothing about.
  process.emitWarning = (): void => {};
  try {
    const sqlite = process.getBuiltinModule?.('node:sqlite') as Partial<NodeSqlite> | undefined;
    return sqlite?.backup ? (sqlite as NodeSqlite) : undefined;
  } finally {
    process.emitWarning = emitWarning;
  }
}

export function requireNodeSqlite(): NonNullable<ReturnType<typeof loadNodeSqlite>> {
  const sqlite = loadNodeSqlite();
  if (sqlite) return sqlite;
  throw new UserError(
    () =>
      t`Applying changes needs node:sqlite, which Node ${process.versions.node} lacks. Use Node 22.16 or later, or apply from the editor.`,
  );
}
