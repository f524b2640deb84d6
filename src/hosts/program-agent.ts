import { existsSync } from 'node:fs';
import { basename, join, parse, relative, resolve, sep } from 'node:path';
import { Document, isSeq } from 'yaml';
import { databaseOf } from '../agent-file/database';
import { maxFileBytes } from '../agent-file/names';
import { YamlSource } from '../agent-file/yaml/yaml-source';
import { UserError } from '../base/errors';
import { readTextFile } from '../base/files/text-file';
import { writeWhole } from '../base/files/write-whole';
import { t } from '../base/l10n';

export interface ProgramOptions {
  command: string[];
  name?: string;
  /** A path from the folder. */
  database?: string;
}

/** The agent file for a program, which is written if it is missing. One that is there gains at most its database. */
export async function programAgentFile(
  folder: string,
  { command, name = nameOf(command), database }: ProgramOptions,
): Promise<{ agentFile: string; isNew: boolean }> {
  if (!name.trim() || name !== basename(name))
    throw new UserError(t`"${name}" cannot be the name of an agent file. Give another with --name.`);
  const path = database === undefined ? undefined : databasePath(folder, database);
  const files = ['yaml', 'yml', 'json'].map((ending) => join(folder, `${name}.agent.${ending}`));
  const agentFile = files.find(existsSync) ?? join(folder, `${name}.agent.yaml`);
  if (!existsSync(agentFile)) {
    const document = new Document({ spotter: 1, name, program: { command }, database: path });
    const list = document.getIn(['program', 'command']);
    if (isSeq(list)) list.flow = true;
    await writeWhole(agentFile, document.toString({ flowCollectionPadding: false, lineWidth: 0 }));
    return { agentFile, isNew: true };
  }
  const { document } = new YamlSource(agentFile, await readTextFile(agentFile, 'agent file', maxFileBytes));
  // Loading the file reports its errors, at their lines.
  if (document.errors.length > 0) return { agentFile, isNew: false };
  if (!document.has('program'))
    throw new UserError(
      t`${agentFile} is an agent with no program, and was left as it is. Give another name with --name.`,
    );
  const named = databaseOf(agentFile, { database: document.toJS().database ?? undefined });
  if (path && named && named.name !== path)
    throw new UserError(
      t`${agentFile} names the database ${named.name}. Change it there, or give another name with --name.`,
    );
  if (path && !named) {
    document.set('database', path);
    const text = agentFile.endsWith('.json')
      ? `${JSON.stringify(document, null, 2)}\n`
      : document.toString({ flowCollectionPadding: false, lineWidth: 0 });
    await writeWhole(agentFile, text);
  }
  return { agentFile, isNew: false };
}

/** The script's name, or a module's, or else the command's own. */
function nameOf(command: string[]): string {
  const script = command.find((word) => /^[^-].*\.(py|[cm]?[jt]sx?|go|rb|sh|php|jar)$/.test(word));
  const module = command.includes('-m') ? command[command.indexOf('-m') + 1] : undefined;
  return script ? parse(script).name : (module ?? parse(command[0] ?? '').name);
}

function databasePath(folder: string, database: string): string {
  if (/^\w[\w+]+:\/\//.test(database))
    throw new UserError(t`--database takes the path of a SQLite file. Spotter cannot copy a database at a URL.`);
  const path = resolve(folder, database);
  if (!existsSync(path))
    throw new UserError(t`There is no database at ${path}. Check the path, or leave out --database.`);
  return relative(folder, path).replaceAll(sep, '/');
}
