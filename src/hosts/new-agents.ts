import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join, parse, relative, sep } from 'node:path';
import { agentTextFor } from '../agent-file/editing/from-database';
import { hasAgentFileName } from '../agent-file/names';
import { messageOf, UserError } from '../base/errors';
import { t } from '../base/l10n';
import { suggestion } from '../base/suggest';
import { type Host, openAgent } from '../compose';
import type { TableInfo } from '../core/ports/table-info';

interface NewAgent {
  agentFile: string;
  /** The files that were written. Those that were already there, as the example has them, are not among them. */
  created: string[];
  tables?: TableInfo[];
}

/** Writes an example into a folder, database included. It never replaces a file. */
export async function createExample(name: string, folder: string, host: Host): Promise<NewAgent> {
  const examples = join(host.root, 'resources', 'examples');
  const known = await readdir(examples);
  if (!known.includes(name)) {
    throw new UserError(
      t`There is no example named "${name}".${suggestion(name, known)} The examples are: ${known.join(', ')}.`,
    );
  }
  const names = await readdir(join(examples, name), { recursive: true });
  const missing = new Map<string, Buffer>();
  for (const fileName of names.sort()) {
    if ((await stat(join(examples, name, fileName))).isDirectory()) continue;
    const [target, content] = [join(folder, fileName), await readFile(join(examples, name, fileName))];
    if (!existsSync(target)) missing.set(target, content);
    else if (!content.equals(await readFile(target))) {
      throw new UserError(t`${target} already exists, and was left as it is. Choose another folder.`);
    }
  }
  await writeNew(folder, missing);
  const agentFile = join(folder, names.find(hasAgentFileName) ?? '');
  return { agentFile, created: [...missing.keys(), ...(await createDatabase(agentFile, host))] };
}

async function createDatabase(agentFile: string, host: Host): Promise<string[]> {
  const { controller, dispose } = openAgent(agentFile, host);
  try {
    const agent = await controller.agent();
    if (!agent.database?.path || existsSync(agent.database.path)) return [];
    await controller.takeSnapshot(agent);
    return [agent.database.path];
  } finally {
    await dispose();
  }
}

export function agentFileFor(database: string, folder: string): string {
  return join(folder, `${parse(database).name}.agent.yaml`);
}

/** Writes an agent file for a database into a folder. It never replaces a file. */
export async function createAgentFor(database: string, folder: string, host: Host): Promise<NewAgent> {
  const { name } = parse(database);
  const agentFile = agentFileFor(database, folder);
  if (existsSync(agentFile))
    throw new UserError(t`${agentFile} already exists, and was left as it is. Rename it, or choose another folder.`);
  const { controller, dispose } = openAgent(agentFile, host);
  const { tables } = await controller.data.inspect({ path: database, foreignKeys: true }, []).finally(dispose);
  await writeNew(
    folder,
    new Map([[agentFile, agentTextFor(name, relative(folder, database).replaceAll(sep, '/'), tables)]]),
  );
  return { agentFile, created: [agentFile], tables };
}

async function writeNew(folder: string, files: ReadonlyMap<string, string | Buffer>): Promise<void> {
  try {
    for (const [target, content] of files) {
      await mkdir(dirname(target), { recursive: true });
      await writeFile(target, content, { flag: 'wx' });
    }
  } catch (error) {
    throw new UserError(t`${folder} cannot be written to (${messageOf(error)}). Choose another folder.`);
  }
}
