import { readdir, readFile, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../../../base/errors';
import { modeForRowsOf } from '../../../base/files/file-modes';
import { decodeText, readTextFile } from '../../../base/files/text-file';
import { writeWhole } from '../../../base/files/write-whole';
import { t } from '../../../base/l10n';
import { dataOn, defaultEngine } from '../../../core/log/data-state';
import { dialectOf } from '../../../data/dialects';
import { shortDigest } from '../digest';
import type { CaseEnvironment } from '../environment';
import { type CasesFile, folderOf, hasCasesFileName } from '../file/cases-file';
import type { NewFile } from '../file/row-files';
import type { CaseAgent } from '../run/case-agent';
import { notesFileFor, notesOn, notesPathOf } from './data-notes';
import { inspectOwn, isScript } from './data-source';
import { type MigratedData, migratedCases } from './migrated-cases';
import { dataNameOf, saveData } from './pin';
import { renamesBetween } from './renames';
import { isSameSchema } from './schema-drift';

const maxScriptBytes = 64 * 2 ** 20;

interface PendingMigration extends MigratedData {
  copyOf?: string;
  files: NewFile[];
}

interface Pinned {
  casesFile: string;
  file: string;
  caseAgent: CaseAgent;
}

/**
 * Runs a script on the cases' data, saves each result as a new file in the cases' folder, and points the cases at it.
 * Nothing is written unless the script succeeds on all the data.
 */
export async function migrateCases(
  environment: CaseEnvironment,
  files: CasesFile[],
  script: string,
): Promise<MigratedData[]> {
  const caseAgents = new Map(
    [...new Set(files.flatMap(({ agent }) => agent ?? []))].map((agent) => [agent, environment.openAgent(agent)]),
  );
  const all = files.flatMap(({ file: casesFile, agent = '', cases }): Pinned[] => {
    const caseAgent = caseAgents.get(agent);
    return [...new Set(cases.map(({ data }) => data))].flatMap((file) =>
      file && caseAgent ? { casesFile, file, caseAgent } : [],
    );
  });
  try {
    if (all.length === 0)
      throw new UserError(t`No case here has data of its own, so there is nothing to migrate. Leave out --migrate.`);
    const sql = await readTextFile(script, 'script', maxScriptBytes);
    if (dialectOf(defaultEngine).tokenize(sql).length === 0)
      throw new UserError(t`${script} holds no SQL. Give the migration's script.`);
    const migrated: PendingMigration[] = [];
    for (const each of await dataToMigrate(all, sql)) migrated.push(await migrate(each, script, sql));
    await writeMigrated(migrated);
    return migrated;
  } finally {
    for (const caseAgent of caseAgents.values()) await caseAgent.dispose();
  }
}

/**
 * Data with today's schema was saved after the migration, and is skipped. If all the data has that schema, the script
 * changes only rows and runs on all of it, unless it has already run on some.
 */
async function dataToMigrate(all: Pinned[], sql: string): Promise<Pinned[]> {
  const [done, behind]: [Pinned[], Pinned[]] = [[], []];
  for (const each of all) {
    if ((await notesOn(each.file)).migrations.includes(shortDigest(sql))) done.push(each);
    else if (await isBehind(each)) behind.push(each);
  }
  return behind.length > 0 || done.length > 0 ? behind : all;
}

async function isBehind({ file, caseAgent }: Pinned): Promise<boolean> {
  const [agent, source] = [await caseAgent.agentFor(file), await caseAgent.sourceOf(file)];
  const today = await inspectOwn(caseAgent.database, agent?.database, []);
  if (!today) return true;
  return !isSameSchema((await caseAgent.database.inspect(source, [])).schema, today.schema, dialectOf(source.engine));
}

async function migrate({ casesFile, file, caseAgent }: Pinned, script: string, sql: string): Promise<PendingMigration> {
  const { database } = caseAgent;
  const original = await database.takeSnapshot(await caseAgent.sourceOf(file));
  const migrated = await database
    .takeSnapshot({ ...(await caseAgent.sourceOf(script, true)), from: original.snapshot })
    .catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(
        `${error.message}\n${t`It failed on ${file}, and no data was migrated. To migrate only some cases' data, add --case.`}`,
      );
    });
  const [before, after] = [dataOn(original), dataOn(migrated)];
  const renames = renamesBetween(await database.tables(before), await database.tables(after));
  const { leftOut, migrations } = await notesOn(file);
  const notes = {
    leftOut: leftOut.map((table) => renames.get(table)?.table ?? table),
    migrations: [...migrations, shortDigest(sql)],
  };
  if (isScript(file)) {
    // It stays a script, so that its dates still follow each case's `now`.
    const old = (await readTextFile(file, 'setup script', maxScriptBytes)).trimEnd();
    const ending = dialectOf(original.engine).tokenize(old).at(-1)?.text === ';' ? '' : ';\n';
    // A script from pg_dump empties the path by which the migration finds its tables.
    const path = old.includes("set_config('search_path', '', false)") ? 'RESET search_path;\n' : '';
    const text = `${old}\n${ending}${path}\n${sql}`;
    const to = join(folderOf(casesFile), dataNameOf(shortDigest(text), 'sql'));
    return { casesFile, from: file, to, renames, files: [{ path: to, text }, ...notesFileFor(to, notes)] };
  }
  const { name, copyOf } = await saveData(caseAgent, { database, state: after });
  const to = join(folderOf(casesFile), name);
  return { casesFile, from: file, to, renames, copyOf, files: notesFileFor(to, notes) };
}

/** Writes the new data, then the cases files, then deletes the old data, so that no case names a missing file. */
async function writeMigrated(migrated: PendingMigration[]): Promise<void> {
  const edited = [];
  for (const file of new Set(migrated.map(({ casesFile }) => casesFile)))
    edited.push(
      await migratedCases(
        file,
        migrated.filter(({ casesFile }) => casesFile === file),
      ),
    );
  for (const { from, to, copyOf, files } of migrated) {
    if (copyOf) await writeWhole(to, { copyOf });
    for (const { path, text } of files) await writeWhole(path, text, await modeForRowsOf(from));
  }
  for (const { file, bytes, rowFiles } of edited) {
    for (const { path, text, from } of rowFiles) await writeWhole(path, text, await modeForRowsOf(from));
    await writeWhole(file, bytes);
  }
  for (const { casesFile, from } of migrated) await removeIfUnused(casesFile, from);
  for (const { file, rowFiles } of edited) for (const { from } of rowFiles) await removeIfUnused(file, from);
}

/** Only a file that Spotter made, and that no cases file beside this one names. */
async function removeIfUnused(casesFile: string, file: string): Promise<void> {
  if (dirname(file) !== folderOf(casesFile) || !/^(data|rows)-[\da-f]{12}\./.test(basename(file))) return;
  const folder = dirname(casesFile);
  for (const name of (await readdir(folder)).filter(hasCasesFileName))
    if (decodeText(await readFile(join(folder, name))).includes(`${basename(dirname(file))}/${basename(file)}`)) return;
  await Promise.all([file, notesPathOf(file)].map((each) => rm(each, { force: true })));
}
