// npm run bench [-- PART...]. Measures each target, and exits with 1 when one is missed.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, statSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { vsixFile } from '../scripts/vsix';
import { measureCycle } from './cycle/measure';
import { measureEditor } from './editor/measure';
import { atMost, type Figure, figureText, profileFolder } from './figures';
import { measureChangingFile } from './large/changing-file';
import { measureManyRows } from './large/many-rows';
import { measurePostgres } from './large/postgres';
import { measureLargeDatabase } from './large/sqlite';
import { measureMillionRows } from './million-rows';
import { measureRelay } from './relay/measure';
import { measureTraces } from './traces';

const parts: Record<string, () => Promise<Figure[]>> = {
  cycle: measureCycle,
  database: measureLargeDatabase,
  rows: measureManyRows,
  changing: measureChangingFile,
  postgres: measurePostgres,
  view: measureMillionRows,
  relay: measureRelay,
  traces: measureTraces,
  editor: measureEditor,
  size: async () => [atMost('Universal VSIX', statSync(vsixFile('universal')).size / 1e6, 3, ' MB')],
};

/** The peers need Node 22, which the editor of the tests brings along. */
function runOnNewerNode(): number {
  const node = join('.cache', 'code-server', 'bin', 'node');
  if (!existsSync(node)) throw new Error('The benchmark needs Node 22 or later.');
  return spawnSync(node, ['--import', 'tsx', ...process.argv.slice(1)], { stdio: 'inherit' }).status ?? 1;
}

async function main(): Promise<number> {
  if (Number.parseInt(process.versions.node, 10) < 22) return runOnNewerNode();
  const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
  console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}`);
  if (profileFolder) mkdirSync(profileFolder, { recursive: true });
  let isMissed = false;
  for (const name of wanted) {
    const measure = parts[name];
    if (!measure) throw new Error(`There is no part "${name}". The parts are: ${Object.keys(parts).join(', ')}.`);
    for (const figure of await measure()) {
      console.log(figureText(figure));
      isMissed ||= figure.met === false;
    }
  }
  return Number(isMissed);
}

main().then(
  (status) => process.exit(status),
  (error: unknown) => {
    console.error(error);
    process.exit(2);
  },
);
