import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { temporaryFolder } from '../../../../base/files/temporary-folder';
import type { Copy } from '../copies';
import { type Program, runProgram } from '../programs';

/** One object of a dump. */
export interface Entry {
  id: string;
  /** As in `LeftOut`. It starts with 0 for what has no catalog of its own, such as a comment. */
  key: string;
  /** Its kind, schema, name and owner. */
  label: string;
  needs: string[];
}

/** What reaches the outside, and policies, which name roles that the copy lacks. */
const neverRestored =
  /^(?:FOREIGN DATA WRAPPER|SERVER|USER MAPPING|EVENT TRIGGER|PUBLICATION|SUBSCRIPTION|POLICY|ROW SECURITY|PROCEDURAL LANGUAGE) /;
const pgClass = '1259 ';

export function restoreInto({ server, name }: Copy, args: string[] = []): Program {
  const options = '-c synchronous_commit=off -c maintenance_work_mem=256MB';
  const address = server.addressOf(name);
  return {
    path: server.program('pg_restore'),
    // It connects only when it is given a database. An empty connection string leaves that to the environment.
    args: ['--dbname=postgresql://', '--exit-on-error', '--no-owner', '--no-acl', '--no-tablespaces', ...args],
    address: { ...address, options: `${address.options ?? ''} ${options}` },
  };
}

/** A dump of a schema. It stays in memory, since a user mapping in it can hold a password. */
export class SchemaArchive {
  private constructor(
    private readonly draft: Copy,
    private readonly bytes: Buffer,
    /** In an order in which they can be restored. */
    readonly entries: Entry[],
  ) {}

  static async read(dump: Program, draft: Copy, signal: AbortSignal): Promise<SchemaArchive> {
    const bytes = await runProgram(dump, { keepOutput: true, signal });
    const lister = { path: draft.server.program('pg_restore'), args: ['--list', '--verbose'] };
    const list = String(await runProgram(lister, { input: bytes, keepOutput: true, signal }));
    const lines = list.matchAll(/^(\d+); (\d+ \d+) ([^\r\n]*)(?:\r?\n;\s+depends on: ([\d ]*))?/gm);
    const entries = [...lines].map(([, id = '', key = '', label = '', needs = '']) => ({
      id,
      key,
      label,
      needs: needs.split(' '),
    }));
    return new SchemaArchive(draft, bytes, entries);
  }

  /** The entries to restore, when those with these keys are not. A relation takes its triggers and the like along. */
  without(keys: Set<string>): Set<Entry> {
    const dropped = new Map<string, Entry>();
    for (const entry of this.entries) {
      const needed = entry.needs.flatMap((id) => dropped.get(id) ?? []);
      const goesAlong = needed.some(({ key }) => key.startsWith(pgClass) || entry.key.startsWith('0 '));
      if (goesAlong || keys.has(entry.key) || neverRestored.test(entry.label)) dropped.set(entry.id, entry);
    }
    return new Set(this.entries.filter(({ id }) => !dropped.has(id)));
  }

  /** Those of the entries that belong before the rows, or after them. */
  async restore(section: 'pre-data' | 'post-data', entries: Entry[], signal: AbortSignal): Promise<void> {
    if (entries.length === 0) return;
    const folder = temporaryFolder('restore');
    try {
      const list = join(folder.path, 'entries');
      await writeFile(list, entries.map(({ id }) => `${id};\n`).join(''));
      const program = restoreInto(this.draft, [`--section=${section}`, `--use-list=${list}`]);
      await runProgram(program, { input: this.bytes, signal });
    } finally {
      folder.remove();
    }
  }
}
