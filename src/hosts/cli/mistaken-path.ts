/** Hints for a path on the command line that is not the kind of file that was asked for. */
import { readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasAgentFileName } from '../../agent-file/names';
import { engineOfFile } from '../../data/engines';

const maxNamed = 5;

export function quoted(path: string): string {
  return /\s/.test(path) ? `"${path}"` : path;
}

/** Undefined unless the path is a database. */
export function databaseHint(path: string): string | undefined {
  try {
    if (!statSync(path).isFile() || engineOfFile(path) !== 'sqlite') return undefined;
  } catch {
    return undefined;
  }
  return `${path} is a SQLite database. To write an agent file for it, run: spotter init --database ${quoted(path)}`;
}

/** The agent files in a folder, or beside a file that does not exist. */
export function agentFilesHint(path: string): string | undefined {
  try {
    const found = statSync(path, { throwIfNoEntry: false });
    if (found && !found.isDirectory()) return undefined;
    const folder = found ? path : dirname(path);
    const names = readdirSync(folder).filter(hasAgentFileName).sort().slice(0, maxNamed);
    if (names.length === 0) return undefined;
    return `Did you mean ${names.map((name) => quoted(join(folder, name))).join(' or ')}?`;
  } catch {
    return undefined;
  }
}
