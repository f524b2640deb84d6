import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../../base/errors';
import { inEnglish, t } from '../../../base/l10n';
import { dataAfter } from '../../../conversation/branch-data';
import type { Controller } from '../../../conversation/controller';
import type { Agent } from '../../../core/agent';
import { type DataState, dataOn } from '../../../core/log/data-state';
import { TooLargeToCopy } from '../../../core/ports/engine';
import type { ModelChoice } from '../../../core/ports/model';
import { damageNotice } from '../../../views/labels';
import { requireEmptyFolder, writeNewFolder } from '../new-files';
import { pythonFiles } from './files/python';
import { readmeText } from './files/readme';
import { promptFile } from './files/shared';
import type { Language } from './files/source-text';
import { usedHelpers } from './files/tool-code';
import { typescriptFiles } from './files/typescript';
import { listDifferences } from './notes';
import { type Plan, planProject } from './plan';
import { refuseRepeatedSecrets, refuseRevealedSource } from './repeated-secrets';

const commonFiles = {
  python: ['ruff.toml', 'db.py', 'toolkit/__init__.py', 'toolkit/sqlite_process.py'],
  typescript: ['db.ts', 'toolkit/sqlite-process.ts'],
};
const commonModules = ['agent', 'checks', 'context', 'hiding', 'results', 'terminal'];

export interface ProjectRequest {
  language: Language;
  folder: string;
  /** The branch whose data the project gets, in place of the database file's. */
  branch?: string;
  model?: ModelChoice;
  /** The folder that holds `resources`. */
  root: string;
}

/** Writes the agent file as a Strands project. `files` are named from the project's folder. */
export async function exportProject(
  controller: Controller,
  { language, folder, branch, model, root }: ProjectRequest,
): Promise<{ files: string[]; notes: string[] }> {
  await requireEmptyFolder(folder);
  const agent = await controller.agent({ model });
  if (agent.program)
    throw new UserError(
      t`This agent is a program, which is code already. Export a branch of it as messages or otlp instead.`,
    );
  const log = branch === undefined ? undefined : await controller.open(branch);
  const data = log && branch ? dataAfter(log.tree.path(branch)) : await startingData(controller, agent);
  const plan = await planProject(agent, language, folder, data, controller);
  refuseRepeatedSecrets(plan);
  refuseRevealedSource(plan);
  const notes = (): string[] => [...listDifferences(plan), (log && damageNotice(log)) ?? []].flat();
  const files = new Map<string, string | Uint8Array>([
    ['README.md', inEnglish(() => readmeText(plan, notes()))],
    ...Object.entries((language === 'python' ? pythonFiles : typescriptFiles)(plan)),
    ...Object.entries(agent.systemFile ? { [promptFile]: agent.setup.system ?? '' } : {}),
    ...Object.entries(plan.catalogFiles),
    ...(await readHelperFiles(plan, root)),
    ...plan.ownCode.files,
  ]);
  const { databaseFile } = plan;
  await writeNewFolder(folder, files, async () => {
    if (databaseFile) await controller.data.saveAs(data, join(folder, databaseFile));
  });
  return { files: [...files.keys(), databaseFile ?? []].flat(), notes: notes() };
}

async function startingData(controller: Controller, agent: Agent): Promise<DataState> {
  const snapshot = await controller.takeSnapshot(agent).catch((error: unknown) => {
    if (!(error instanceof TooLargeToCopy)) throw error;
    return controller.takeSnapshot({ database: agent.database }, { need: 'reading' });
  });
  return dataOn(snapshot);
}

/**
 * The files that are copied from `resources`: those of every project, and those that this one's tools need. A file
 * that depends on the engine is in a folder of that engine's, which may have no need of it.
 */
function readHelperFiles(plan: Plan, root: string): Promise<[string, Uint8Array][]> {
  const { language } = plan;
  const toolkit = new Set([
    ...commonModules.map((name) => `${name}.${language === 'python' ? 'py' : 'ts'}`),
    ...usedHelpers(plan).flatMap(({ files }) => files),
  ]);
  const names = [...commonFiles[language], ...[...toolkit].map((name) => `toolkit/${name}`)];
  const engine = plan.postgres ? 'postgres' : 'sqlite';
  const paths = names.flatMap((name) => {
    const folder = join(root, 'resources', 'export', name.endsWith('.sql') ? 'shared' : language);
    const path = [join(folder, engine, name), join(folder, name)].find((each) => existsSync(each));
    return path ? [{ name, path }] : [];
  });
  return Promise.all(paths.map(async ({ name, path }) => [name, await readFile(path)]));
}
