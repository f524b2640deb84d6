import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inEnglish } from '../../../base/l10n';
import type { Controller } from '../../../conversation/controller';
import { damageNotice } from '../../../conversation/conversations';
import type { ModelChoice } from '../../../core/model-names';
import { dataAfter } from '../../../views/data/moment';
import { requireEmptyFolder, writeNewFolder } from '../new-files';
import { pythonFiles } from './files/python';
import { readmeOf } from './files/readme';
import type { Language } from './files/source-text';
import { declare } from './files/tool-code';
import { typescriptFiles } from './files/typescript';
import { notCarried } from './notes';
import { planProject } from './plan';
import { refuseRepeatedSecrets } from './repeated-secrets';

export interface ProjectRequest {
  language: Language;
  folder: string;
  /** The branch whose data the project gets, in place of the database file's. */
  branch?: string;
  model?: ModelChoice;
  /** The folder that holds `resources`. */
  root: string;
}

/** Writes today's agent file as a Strands project. `files` are named from the project's folder. */
export async function exportProject(
  controller: Controller,
  { language, folder, branch, model, root }: ProjectRequest,
): Promise<{ files: string[]; notes: string[] }> {
  await requireEmptyFolder(folder);
  const agent = await controller.agent({ model });
  const log = branch === undefined ? undefined : await controller.open(branch);
  const plan = await planProject(agent, language, folder, controller.ports.providers);
  refuseRepeatedSecrets(plan);
  const data =
    log && branch
      ? dataAfter(log.tree.path(branch))
      : { image: (await controller.takeImage(agent))?.image ?? null, writes: [] };
  const notes = (): string[] => [...notCarried(plan), (log && damageNotice(log)) ?? []].flat();
  const declarations = declare(plan);
  const files = new Map<string, string | Uint8Array>([
    ['README.md', inEnglish(() => readmeOf(plan, notes()))],
    ...Object.entries((language === 'python' ? pythonFiles : typescriptFiles)(plan, declarations)),
    ...(await fixedFiles(
      join(root, 'resources', 'export', language),
      declarations.imports.map(([file]) => file),
    )),
    ...plan.ownCode.files,
  ]);
  const { databaseFile } = plan;
  await writeNewFolder(folder, files, async () => {
    if (databaseFile) await controller.ports.database.saveAs(data, join(folder, databaseFile));
  });
  return { files: [...files.keys(), databaseFile ?? []].flat(), notes: notes() };
}

/** The files that every project has, without those for a kind of tool that this one lacks. */
async function fixedFiles(source: string, used: string[]): Promise<[string, Uint8Array][]> {
  const names = (await readdir(source, { recursive: true })).map((name) => name.replaceAll('\\', '/')).sort();
  const isWanted = (name: string): boolean => {
    const optional = /^toolkit\/((?:builtin|code|mcp)[_-]tools?)\./.exec(
      name.replace(/hidden(.)columns/, 'builtin$1tools'),
    )?.[1];
    return /\.(py|ts|toml)$/.test(name) && (!optional || used.includes(optional));
  };
  return Promise.all(names.filter(isWanted).map(async (name) => [name, await readFile(join(source, name))]));
}
