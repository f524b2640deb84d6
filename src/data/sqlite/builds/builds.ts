import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import initSqlJs from 'sql.js';
import { nameOf } from '../../sql/tokens';
import { Connection } from '../connection';
import { tokenize } from '../dialect/tokenizer';
import { isOnlyInOfficialBuild, type SqliteBuild } from './build';
import type * as Bundle from './official-build';

const onlySqlJs = /^(fts3|fts4|fts4aux|fts3tokenize)$/;

/** sql.js lacks FTS5 and R-tree. SQLite's own build has them, but lacks FTS3, FTS4 and UTF-16. */
export class Builds {
  private official: Promise<SqliteBuild> | undefined;

  private constructor(
    readonly sqlJs: SqliteBuild,
    private readonly dist: string,
  ) {}

  static async load(dist: string): Promise<Builds> {
    // The old extension functions shadow SQLite's own: their log(100) is 4.6, not 2.
    const sqlJs = await initSqlJs({ locateFile: () => join(dist, 'sql-wasm.wasm'), useOldExtensionFunctions: false });
    return new Builds(sqlJs, dist);
  }

  /** The build for a database, and for SQL that may add tables to it. */
  async choose(bytes: Uint8Array | undefined, statements: string[] = []): Promise<SqliteBuild> {
    const { definitions, isUtf16 } = this.look(bytes);
    const modules = [...definitions, ...statements].flatMap(modulesIn);
    if (isUtf16 || modules.some((name) => onlySqlJs.test(name)) || !modules.some(isOnlyInOfficialBuild))
      return this.sqlJs;
    const file = resolve(this.dist, 'sqlite3.js');
    this.official ??= (createRequire(file)(file) as typeof Bundle).loadOfficialBuild(join(this.dist, 'sqlite3.wasm'));
    return this.official;
  }

  private look(bytes: Uint8Array | undefined): { definitions: string[]; isUtf16: boolean } {
    const connection = new Connection(this.sqlJs, bytes);
    try {
      return {
        definitions: connection
          .all<[string]>("SELECT sql FROM sqlite_schema WHERE type = 'table' AND NOT rootpage")
          .flat(),
        isUtf16: connection.encoding !== 'UTF-8',
      };
    } catch {
      // Whoever reads the database reports the damage.
      return { definitions: [], isUtf16: false };
    } finally {
      connection.close();
    }
  }
}

/** The modules of the virtual tables that SQL creates, in lower case. A dump creates them from within a string. */
export function modulesIn(sql: string): string[] {
  if (!/\bvirtual\b/i.test(sql)) return [];
  const tokens = tokenize(sql);
  const isWord = (at: number, word: string): boolean => tokens[at]?.text.toUpperCase() === word;
  return tokens.flatMap((token, at) => {
    if (token.kind === 'string' && /^'CREATE VIRTUAL /i.test(token.text)) return modulesIn(nameOf(token));
    return isWord(at - 1, 'USING') && token.text !== '(' ? nameOf(token).toLowerCase() : [];
  });
}
