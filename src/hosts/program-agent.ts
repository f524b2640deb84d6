import { existsSync } from 'node:fs';
import { basename, join, parse } from 'node:path';
import { Document, isSeq } from 'yaml';
import { databaseOf } from '../agent-file/database';
import { maxFileBytes } from '../agent-file/names';
import { YamlSource } from '../agent-file/yaml/yaml-source';
import { UserError } from '../base/errors';
import { readTextFile } from '../base/files/text-file';
import { writeWhole } from '../base/files/write-whole';
import { t } from '../base/l10n';
import type { GivenDatabase } from './database-argument';

export interface ProgramOptions {
  command: string[];
  name?: string;
  database?: GivenDatabase;
}

/**
 * The agent file for a program, which is written if it is missing. One that is there gains at most its database.
 * With `hasUrl`, the file itself has the database's URL.
 */
export async function programAgentFile(
  folder: string,
  { command, name = nameOf(command), database }: ProgramOptions,
): Promise<{ agentFile: string; isNew: boolean; hasUrl?: boolean }> {
  if (!name.trim() || name !== basename(name))
    throw new UserError(t`"${name}" cannot be the name of an agent file. Give another with --name.`);
  const files = ['yaml', 'yml', 'json'].map((ending) => join(folder, `${name}.agent.${ending}`));
  const agentFile = files.find(existsSync) ?? join(folder, `${name}.agent.yaml`);
  const hasUrl = typeof database?.entry === 'object' && 'url' in database.entry;
  if (!existsSync(agentFile)) {
    const document = new Document({ spotter: 1, name, program: { command }, database: database?.entry });
    const list = document.getIn(['program', 'command']);
    if (isSeq(list)) list.flow = true;
    await writeWhole(agentFile, document.toString({ flowCollectionPadding: false, lineWidth: 0 }));
    return { agentFile, isNew: true, hasUrl };
  }
  const { document } = new YamlSource(agentFile, await readTextFile(agentFile, 'agent file', maxFileBytes));
  // Loading the file reports its errors, at their lines.
  if (document.errors.length > 0) return { agentFile, isNew: false };
  if (!document.has('program'))
    throw new UserError(
      t`${agentFile} is an agent with no program, and was left as it is. Give another name with --name.`,
    );
  const named = databaseOf(agentFile, { database: document.toJS().database ?? undefined });
  if (database && named && !database.names.includes(named.name))
    throw new UserError(
      t`${agentFile} names the database ${named.name}. Change it there, or give another name with --name.`,
    );
  if (database && !named) {
    document.set('database', database.entry);
    const text = agentFile.endsWith('.json')
      ? `${JSON.stringify(document, null, 2)}\n`
      : document.toString({ flowCollectionPadding: false, lineWidth: 0 });
    await writeWhole(agentFile, text);
  }
  return { agentFile, isNew: false, hasUrl: named ? 'url' in named : hasUrl };
}

/** The script's name, or a module's, or else the command's own. */
function nameOf(command: string[]): string {
  const script = command.find((word) => /^[^-].*\.(py|[cm]?[jt]sx?|go|rb|sh|php|jar)$/.test(word));
  const module = command.includes('-m') ? command[command.indexOf('-m') + 1] : undefined;
  return script ? parse(script).name : (module ?? parse(command[0] ?? '').name);
}
