import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../support/files';
import { database } from './support';

/** An index of `orders` that triggers keep. `options` say where its text is. */
export function keptIndex(name: string, options: string, remove: string): string {
  const add = `INSERT INTO ${name}(rowid, item) VALUES (new.rowid, new.item)`;
  return `
    CREATE VIRTUAL TABLE ${name} USING fts5(item${options});
    CREATE TRIGGER ${name}_insert AFTER INSERT ON orders BEGIN ${add}; END;
    CREATE TRIGGER ${name}_update AFTER UPDATE ON orders BEGIN ${remove}; ${add}; END;
    CREATE TRIGGER ${name}_delete AFTER DELETE ON orders BEGIN ${remove}; END;`;
}

export const deleteCommand = (name: string) =>
  `INSERT INTO ${name}(${name}, rowid, item) VALUES ('delete', old.rowid, old.item)`;

export const shop = `
  CREATE TABLE orders(id INTEGER PRIMARY KEY, item TEXT, code DEFAULT (random()));
  ${keptIndex('find', ", content=orders, content_rowid=id, tokenize='porter'", deleteCommand('find'))}
  CREATE VIRTUAL TABLE words USING fts5vocab(find, row);
  CREATE VIRTUAL TABLE notes USING fts5(body, code UNINDEXED, tokenize='trigram');
  CREATE VIRTUAL TABLE bare USING fts5(body, content='', contentless_delete=1);
  CREATE VIRTUAL TABLE places USING rtree(id, west, east, +label);
  INSERT INTO orders(item) VALUES ('red vase'), ('running shoes');
  INSERT INTO notes(body) VALUES ('fragile');
  INSERT INTO bare VALUES ('first');
  INSERT INTO places VALUES (1, 0, 1, 'shop');`;

/** sql.js cannot make these tables, so the file comes from a setup script. */
export async function fromScript(script: string) {
  const folder = scratchFolder();
  const source = { path: join(folder, 'data.db'), setup: join(folder, 'data.sql'), foreignKeys: true };
  writeFileSync(source.setup, script);
  const { snapshot } = await database.takeSnapshot(source);
  return { source, start: { snapshot, writes: [] } };
}
