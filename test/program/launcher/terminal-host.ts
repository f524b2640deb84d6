/** Stands for Spotter's command line: starts its arguments on its own terminal, and ends them at Ctrl+C. */
import { join } from 'node:path';
import { dataOn } from '../../../src/core/log/data-state';
import { SqliteEngine } from '../../../src/data/sqlite/engine';
import { Launcher } from '../../../src/program/launcher';

async function main([root, ...command]: string[]) {
  const database = new SqliteEngine({ dist: join(root, 'dist'), snapshotFolder: process.cwd() });
  const starting = new Launcher({ root, database }).start({
    program: { command, folder: process.cwd(), effects: 'outside' },
    terminal: { kind: 'inherited', output: 'stdout' },
    passesOn: false,
    dataFor: async () => dataOn(null),
    onCall: (call) => call.keepWaiting(),
  });
  process.once('SIGINT', async () => (await starting).end());
  const program = await starting;
  console.log(JSON.stringify({ ...(await program.ended), isInteractive: program.isInteractive }));
  await program.dispose();
  await database.dispose();
}

void main(process.argv.slice(2));
