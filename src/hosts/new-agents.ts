import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join, parse, relative, sep } from 'node:path';
import type { DatabaseEntry } from '../agent-file/database';
import { agentTextFor } from '../agent-file/editing/from-database';
import { hasAgentFileName } from '../agent-file/names';
import { messageOf, UserError } from '../base/errors';
import { t } from '../base/l10n';
import { splitPassword } from '../base/server-url';
import { suggestion } from '../base/suggest';
import { type Host, openAgent } from '../compose';
import type { TableInfo } from '../core/ports/table-info';
import { givenServer, variablesIn } from './database-argument';

export interface NewAgent {
  agentFile: string;
  /** The files that were written. Those that were already there, as the example has them, are not among them. */
  created: string[];
  tables?: TableInfo[];
  /** What is risky about the database. */
  warnings?: string[];
  /** What the user has to set before the agent can connect. */
  toSet?: string;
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
  requireNew(agentFile);
  const { controller, dispose } = openAgent(agentFile, host);
  const { tables } = await controller.data.inspect({ path: database, foreignKeys: true }, []).finally(dispose);
  await writeNew(
    folder,
    new Map([[agentFile, agentTextFor(name, relative(folder, database).replaceAll(sep, '/'), tables)]]),
  );
  return { agentFile, created: [agentFile], tables };
}

/** The same for a PostgreSQL URL. It only reads the catalog, and the file never holds the password. */
export async function createAgentForServer(text: string, folder: string, host: Host): Promise<NewAgent> {
  const { entry: given } = await givenServer(folder, text);
  const { controller, dispose } = openAgent(join(folder, 'new.agent.yaml'), host);
  const inspect = (entry: DatabaseEntry) =>
    controller.data.inspect({ engine: 'postgres', url: entry.url, urlEnv: entry.urlEnv, foreignKeys: true }, []);
  try {
    const { tables, name: address = '', warnings = [] } = await inspect(given.urlEnv ? given : { url: text });
    const isEnough = given.urlEnv || given.url === text || (await inspect(given).catch(() => undefined));
    const entry = isEnough ? given : { urlEnv: await freeVariable(folder, text) };
    const name = fileNameOf(address);
    const agentFile = join(folder, `${name}.agent.yaml`);
    requireNew(agentFile);
    await writeNew(folder, new Map([[agentFile, agentTextFor(name, entry, tables)]]));
    const toSet = t`The password was not written. Set ${entry.urlEnv ?? ''} to the URL that you gave, with its password, in the environment or in ${join(folder, '.env')}.`;
    return {
      agentFile,
      created: [agentFile],
      tables,
      warnings: warnings.map(({ message }) => message),
      ...(!isEnough && { toSet }),
    };
  } finally {
    await dispose();
  }
}

function fileNameOf(address: string): string {
  const database = address.replace(/\?.*/s, '').split('/').at(-1);
  return database?.replace(/[^\p{L}\p{N}_-]+/gu, '_') || 'database';
}

/** A variable that leads to another database or role is the application's, and must stay as it is. */
async function freeVariable(folder: string, text: string): Promise<string> {
  const variables = await variablesIn(folder);
  const isFree = (name: string): boolean => splitPassword(variables[name] ?? text).url === splitPassword(text).url;
  let name = isFree('DATABASE_URL') ? 'DATABASE_URL' : 'AGENT_DATABASE_URL';
  for (let number = 2; !isFree(name); number++) name = `AGENT_DATABASE_URL_${number}`;
  return name;
}

function requireNew(agentFile: string): void {
  if (existsSync(agentFile))
    throw new UserError(t`${agentFile} already exists, and was left as it is. Rename it, or choose another folder.`);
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
