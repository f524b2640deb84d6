import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SqliteEngine } from '../../src/data/sqlite/engine';
import { loadNodeSqlite } from '../../src/data/sqlite/files/live-file';
import { testBehaviour } from '../engines/behaviour';
import { testDisabledTools } from '../engines/disabled';
import type { EngineKit } from '../engines/kit';
import { testRewind } from '../engines/rewind-property';
import { testSigningIn } from '../engines/signing-in';
import { openWith } from '../support/agent';
import { dist } from '../support/files';
import { expectSameRows, runPlainly } from './plain-database';
import { jobs, schemas } from './random-writes';
import { bytesOf, endless, engine, snapshotFolder, sourceWith } from './support';

const sqlOn = (path: string) => async (text: string) => {
  const plain = new engine.Database(readFileSync(path));
  const rows = plain.exec(`PRAGMA foreign_keys = ON; ${text}`).at(-1)?.values ?? [];
  if (!text.startsWith('SELECT')) writeFileSync(path, plain.export());
  plain.close();
  return rows.map((row) => row.map((value) => (value === null ? null : String(value))));
};

const kit: EngineKit = {
  open: () => new SqliteEngine({ dist, snapshotFolder }),
  async create(script) {
    const source = sourceWith(script);
    return { source, sql: sqlOn(source.path) };
  },
  noApply: loadNodeSqlite() ? undefined : 'needs node:sqlite, from Node 22.16',
  sql: {
    id: 'INTEGER PRIMARY KEY AUTOINCREMENT',
    random: 'random()',
    endless,
    trigger: (name, event, statement) => `CREATE TRIGGER ${name} ${event} BEGIN ${statement}; END`,
  },
};

testBehaviour(kit);
testSigningIn(kit, async (entry, script) => {
  const agent = await openWith(entry, script);
  return { ...agent, sql: sqlOn(join(agent.folder, 'test.db')) };
});
testDisabledTools(kit, openWith);
testRewind(kit, {
  schemas,
  jobs,
  runs: 50,
  mustSee: ['snapshot'],
  start: async (schema) => bytesOf(schema),
  run: async (bytes, statements) => runPlainly(bytes, statements),
  expectSame: expectSameRows,
});
