/** The whole product on a 100 MB database, beside the gym's. Each is measured in a process of its own, for its memory. */
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadNodeSqlite } from '../../src/data/sqlite/files/live-file';
import { atMost, type Figure } from '../figures';
import { measureWrites, overTheGym, writeAgent, writes } from './gym-agent';
import type { Measured } from './write-and-rewind';

const padding = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 215000)
  INSERT INTO socios (socio_id, nombre) SELECT 'X' || i, hex(randomblob(205)) FROM n;`;

function makeAgent(folder: string, extraSql: string): string {
  mkdirSync(folder);
  const sqlite = loadNodeSqlite();
  if (!sqlite) throw new Error('This part needs node:sqlite.');
  const file = new sqlite.DatabaseSync(join(folder, 'gym.db'));
  file.exec(readFileSync('resources/examples/gym/gimnasio.sql', 'utf8') + extraSql);
  file.close();
  return writeAgent(folder, 'gym.db');
}

export function bytesIn(folder: string): number {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return names
    .map((name) => statSync(join(folder, name)))
    .reduce((sum, entry) => sum + (entry.isFile() ? entry.size : 0), 0);
}

export async function measureLargeDatabase(): Promise<Figure[]> {
  const root = mkdtempSync(join(tmpdir(), 'spotter-bench-'));
  try {
    const gym = measureWrites(makeAgent(join(root, 'gym'), ''));
    const large = measureWrites(makeAgent(join(root, 'large'), padding));
    const fileBytes = statSync(join(root, 'large', 'gym.db')).size;
    const size = `${Math.round(fileBytes / 1e6)} MB`;
    const megabytes = ({ peakBytes }: Measured): string => `${Math.round(peakBytes / 1e6)} MB`;
    return [
      ...overTheGym(size, large, gym),
      atMost(
        `Disk for ${writes} write steps and a second conversation, beyond one snapshot`,
        (bytesIn(join(root, 'large', '.spotter')) - fileBytes) / 1e6,
        5,
        ' MB',
      ),
      atMost(
        `Peak memory of the whole process, over the ${size} file`,
        large.peakBytes / fileBytes,
        4,
        'x',
        `${megabytes(large)}; ${megabytes(gym)} on the gym's`,
      ),
    ];
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
