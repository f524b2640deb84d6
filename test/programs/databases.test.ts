import { once } from 'node:events';
import { createServer } from 'node:net';
import { resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { interpreterIn } from '../../src/tools/python/interpreter';
import { launch, run, shopWith } from '../program/launcher/support';

const python = interpreterIn(resolve('.cache', 'programs', 'python'));
const env = { NODE_PATH: resolve('.cache', 'programs', 'node', 'node_modules') };
const inPython = (code: string) => [python, '-c', code];
const inNode = (code: string) => [process.execPath, '-e', code];
const isOldNode = Number.parseInt(process.versions.node, 10) < 22;

/** Each adds every line of its input as a note, on a connection that stays open, and prints all the notes. */
const noteTakers = {
  "SQLAlchemy's ORM": inPython(`import sys, sqlalchemy as sql
from sqlalchemy import orm
class Base(orm.DeclarativeBase): pass
class Note(Base):
    __tablename__ = 'note'
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    text: orm.Mapped[str]
session = orm.Session(sql.create_engine('sqlite:///shop.db'))
for line in sys.stdin:
    session.add(Note(text=line.strip()))
    session.commit()
    print(*session.scalars(sql.select(Note.text)).all())`),
  aiosqlite: inPython(`import aiosqlite, asyncio, sys
async def main():
    async with aiosqlite.connect('shop.db') as db:
        for line in sys.stdin:
            await db.execute('INSERT INTO note (text) VALUES (?)', [line.strip()])
            await db.commit()
            print(*[row[0] for row in await db.execute_fetchall('SELECT text FROM note')])
asyncio.run(main())`),
  'better-sqlite3': inNode(`const db = require('better-sqlite3')('shop.db', { fileMustExist: true });
const [add, all] = [db.prepare('INSERT INTO note (text) VALUES (?)'), db.prepare('SELECT text FROM note').pluck()];
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  db.transaction(() => add.run(line))();
  console.log(...all.all());
});`),
};

test.for(Object.keys(noteTakers).flatMap((name) => ['DELETE', 'WAL'].map((mode) => [name, mode])))(
  '%s writes to the copy and sees a restore, in journal mode %s',
  async ([name, mode], { skip }) => {
    skip(name === 'better-sqlite3' && isOldNode, 'better-sqlite3 needs Node 22.');
    const { folder, isUnchanged } = shopWith({}, mode);
    const { say, newNotes, restore, seen, program } = await launch(folder, noteTakers[name], { env });
    expect([await say('a'), await newNotes()]).toEqual(['first a', ['a']]);
    const recorded = seen.state;
    await say('b');
    await restore(recorded);
    expect([await say('c'), await newNotes()]).toEqual(['first a c', ['c']]);
    await program.end();
    expect([await program.takeNotices(), isUnchanged()]).toEqual([[], true]);
  },
);

test.for([
  [
    'psycopg, by an address',
    (port) => inPython(`import psycopg; psycopg.connect('postgresql://ana:secret@127.0.0.1:${port}/shop')`),
  ],
  [
    'psycopg, by settings',
    (port) => inPython(`import psycopg; psycopg.connect("password='a host=secret' host=127.0.0.1 port=${port}")`),
  ],
  [
    "psycopg's async connection",
    (port) =>
      inPython(
        `import asyncio, psycopg; asyncio.run(psycopg.AsyncConnection.connect(host='127.0.0.1', port=${port}, password='secret'))`,
      ),
  ],
  [
    'SQLAlchemy',
    (port) =>
      inPython(
        `import sqlalchemy; sqlalchemy.create_engine('postgresql+psycopg://ana:secret@127.0.0.1:${port}/shop').connect()`,
      ),
  ],
  [
    'pg',
    (port) =>
      inNode(
        `new (require('pg').Pool)({ connectionString: 'postgres://ana:secret@127.0.0.1:${port}/shop' }).query('SELECT 1')`,
      ),
  ],
])('a server that %s reaches is named, without its password', async ([, commandFor]) => {
  let connections = 0;
  const server = createServer((socket) => {
    connections++;
    socket.destroy();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address();
  const { notices } = await run(shopWith().folder, commandFor(port), { env });
  expect(notices).toEqual([{ code: 'not_redirected', name: `postgresql://127.0.0.1:${port}` }]);
  expect(connections).toBeGreaterThan(0);
});
