import { relative, resolve } from 'node:path';
import { UserError } from '../../../base/errors';
import { isPostgresUrl } from '../../../base/server-url';
import type { Host } from '../../../compose';
import { unusableNotes } from '../../../data/sql/unusable';
import { isConnectionString, requirePath } from '../../database-argument';
import { createAgentFor, createAgentForServer, createExample } from '../../new-agents';
import { databaseHint, quoted } from '../mistaken-path';
import { print, printJson, report } from '../terminal';

export async function init(
  host: Host,
  folder: string,
  flags: { example?: string; database?: string; json?: boolean },
): Promise<number> {
  const { database, example = 'gym' } = flags;
  if (isConnectionString(folder))
    throw new UserError('init takes a folder there. For a PostgreSQL database, run: spotter init --database URL');
  const mistake = databaseHint(folder);
  if (mistake) throw new UserError(mistake);
  const made =
    database === undefined
      ? await createExample(example, resolve(folder), host)
      : await createFor(database, resolve(folder), host);
  const { agentFile, created, tables = [], warnings = [], toSet = [] } = made;
  for (const note of [unusableNotes(tables), warnings, toSet].flat()) report(note, 'warning');
  if (flags.json) {
    printJson({ agent: agentFile, created });
    return 0;
  }
  for (const file of created) print(`Created ${relative('.', file)}`);
  if (created.length === 0) print('The example is already there.');
  print(`\nNext: spotter chat ${quoted(relative('.', agentFile))}`);
  const scripted = database === undefined ? ' For scripted replies and no download, add --model script.' : '';
  print(`With no AWS account, add --model local.${scripted}`);
  return 0;
}

function createFor(database: string, folder: string, host: Host) {
  if (isPostgresUrl(database)) return createAgentForServer(database.trim(), folder, host);
  requirePath(database);
  return createAgentFor(resolve(database), folder, host);
}
