import { existsSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import casesSchema from '../../../resources/cases.schema.json';
import { resolveBeside } from '../../agent-file/definition';
import { agentStem, hasAgentFileName, isSpotterText, maxFileBytes } from '../../agent-file/names';
import { YamlSource } from '../../agent-file/yaml-source';
import { UserError } from '../../core/errors';
import type { JsonObject } from '../../core/json';
import { t } from '../../core/l10n';
import { type Flaw, fileProblem, type Problem, type Schemas } from '../../core/problems';
import { byCodeUnit } from '../../core/text';
import { readTextFile } from '../../files/text-file';
import type { Case, CaseEntry } from '../case';

export const casesFileGlob = '**/*.cases.{yaml,yml}';
const casesSuffix = /\.cases\.ya?ml$/i;

interface CasesEntry {
  agent: string;
  data?: string;
  manual?: boolean;
  cases?: CaseEntry[];
}

/** A file with a problem has no cases. */
export interface CasesFile {
  file: string;
  agent?: string;
  manual: boolean;
  cases: Case[];
  problems: Problem[];
}

export function hasCasesFileName(path: string): boolean {
  return casesSuffix.test(path);
}

/** Where an agent's cases are saved. */
export function casesFileOf(agentFile: string): string {
  const stem = join(dirname(agentFile), `${agentStem(agentFile)}.cases`);
  return existsSync(`${stem}.yml`) && !existsSync(`${stem}.yaml`) ? `${stem}.yml` : `${stem}.yaml`;
}

/** The folder with a file's recordings and saved data: `gym.cases` for `gym.cases.yaml`. */
export function folderOf(casesFile: string): string {
  return `${casesFile.replace(/(\.cases)?\.(ya?ml|json)$/i, '')}.cases`;
}

export async function loadCases(file: string, schemas: Schemas): Promise<CasesFile> {
  try {
    return await checkCases(file, await readTextFile(file, 'cases file', maxFileBytes), schemas);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { file, manual: false, cases: [], problems: [fileProblem(file, error.message)] };
  }
}

/** Checks the text of a cases file, saved or not. */
export async function checkCases(file: string, text: string, schemas: Schemas): Promise<CasesFile> {
  const source = await YamlSource.of(file, text);
  const read = await source.read(casesSchema as unknown as JsonObject, schemas);
  if ('problems' in read) return { file, manual: false, cases: [], problems: read.problems };
  const entry = read.value as unknown as CasesEntry;
  const { manual = false, cases: written = [] } = entry;
  const agent = resolveBeside(file, entry.agent);
  const problems = source.locateAll(flawsOf(file, entry));
  const cases = written.map((each, index): Case => {
    const data = each.data ?? entry.data;
    return {
      ...each,
      file,
      agent,
      casesInFile: written,
      ask: [each.ask].flat(),
      data: data && resolveBeside(file, data),
      locate: (path, message) => source.locate({ path: ['cases', index, ...path], message }),
    };
  });
  return { file, agent, manual, cases: problems.length > 0 ? [] : cases, problems };
}

function flawsOf(file: string, { agent, data, cases = [] }: CasesEntry): Flaw[] {
  const missing = (path: Flaw['path'], name: string | undefined): Flaw[] =>
    name === undefined || existsSync(resolveBeside(file, name))
      ? []
      : [{ path, message: t`${name} does not exist. Check the path, which is relative to this file.` }];
  const flaws = [...missing(['agent'], agent), ...missing(['data'], data)];
  const names = new Set<string>();
  for (const [index, { name, ask, data: ownData }] of cases.entries()) {
    flaws.push(...missing(['cases', index, 'data'], ownData));
    if (names.has(name.normalize())) {
      flaws.push({ path: ['cases', index, 'name'], message: t`An earlier case has this name. Rename one of them.` });
    }
    names.add(name.normalize());
    if ([ask].flat().some((question) => !question.trim())) {
      flaws.push({ path: ['cases', index, 'ask'], message: t`A question is empty. Write what you want to ask.` });
    }
  }
  return flaws;
}

/** The cases files that a path stands for: itself, an agent's, or a folder's, in the same order on every system. */
export async function findCasesFiles(path: string): Promise<{ files: string[]; isFolder: boolean }> {
  const found = await stat(path).catch(() => undefined);
  if (!found) throw new UserError(t`${path} does not exist. Give a cases file, or a folder that holds some.`);
  if (found.isDirectory()) return { files: await filesBelow(path), isFolder: true };
  return { files: [hasAgentFileName(path) ? casesFileOf(path) : path], isFolder: false };
}

async function filesBelow(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const files: string[] = [];
  for (const entry of entries.sort((a, b) => byCodeUnit(a.name, b.name))) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) files.push(...(await filesBelow(path)));
    else if (hasCasesFileName(path) && !(await isAnotherTools(path))) files.push(path);
  }
  return files;
}

/** A file that names an agent file is ours even without its version line, and must not be passed over in silence. */
export function isCasesText(text: string): boolean {
  return isSpotterText(text) || /^agent:.*\.agent\./m.test(text);
}

async function isAnotherTools(file: string): Promise<boolean> {
  return readTextFile(file, 'cases file', maxFileBytes).then(
    (text) => !isCasesText(text),
    () => false,
  );
}
