import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { UserError } from '../../../base/errors';
import { modeForRowsOf, ownerOnly } from '../../../base/files/file-modes';
import { type DatabaseSource, isServer } from '../../../core/ports/database-source';
import type { DataQueries, Inspection } from '../../../core/ports/engine';

export function isScript(dataFile: string): boolean {
  return /\.sql$/i.test(dataFile);
}

/** What a script makes, in the place of the agent's own database. It names no server but the one for copies. */
export function scriptSource(own: DatabaseSource | undefined, setup: string, unusedPath: string): DatabaseSource {
  const foreignKeys = own?.foreignKeys ?? true;
  return isServer(own)
    ? { engine: own.engine, scratchUrlEnv: own.scratchUrlEnv, setup, foreignKeys }
    : { path: unusedPath, setup, foreignKeys };
}

/** The schema of the agent's own database, or else of its script. A case with data of its own can do without either. */
export async function inspectOwn(
  database: DataQueries,
  own: DatabaseSource | undefined,
  lists: string[][],
): Promise<Inspection | undefined> {
  const hasScript = own?.setup !== undefined && existsSync(own.setup);
  if (!isServer(own)) return own && (hasScript || existsSync(own.path)) ? database.inspect(own, lists) : undefined;
  const found = await database.inspect(own, lists).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    return hasScript ? database.inspect({ ...own, url: undefined, urlEnv: undefined }, lists) : undefined;
  });
  if (found?.schemaError) throw new UserError(found.schemaError);
  return found;
}

/** The mode for a new file that quotes its rows. A server's are not for everybody on this computer. */
export async function modeForRowsIn(source: DatabaseSource | undefined): Promise<number | undefined> {
  return isServer(source) ? ownerOnly : modeForRowsOf(source?.path);
}

/** The same on every computer, whatever git has done to the line ends. */
export async function scriptDigestOf(script: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const text of createReadStream(script, 'latin1')) hash.update(text.replaceAll('\r', ''), 'latin1');
  return hash.digest('hex');
}
