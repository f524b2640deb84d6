import { existsSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import casesSchema from '../../../../resources/cases.schema.json';
import { agentStem, hasAgentFileName, hasSpotterKey, maxFileBytes, resolveBeside } from '../../../agent-file/names';
import { YamlSource } from '../../../agent-file/yaml/yaml-source';
import { UserError } from '../../../base/errors';
import { readTextFile } from '../../../base/files/text-file';
import type { JsonObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import { type Flaw, type Problem, problemsOf, type Schemas } from '../../../base/problems';
import {
  type Case,
  type CaseEntry,
  caseTime,
  changeListsOf,
  checksOf,
  isRowFile,
  questionsOf,
  turnTimesOf,
} from '../case';

export const casesFileGlob = '**/*.cases.{yaml,yml}';
const isoTime = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;
const casesSuffix = /\.cases\.ya?ml$/i;

export interface CasesEntry {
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
    return { file, manual: false, cases: [], problems: problemsOf(file, error) };
  }
}

/** Checks the text of a cases file, saved or not. */
export async function checkCases(file: string, text: string, schemas: Schemas): Promise<CasesFile> {
  const source = YamlSource.of(file, text);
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
      now: each.now && timeOf(each.now),
      ask: questionsOf(each),
      times: turnTimesOf(each).map((time) => time && timeOf(time)),
      checks: checksOf(each),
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
  for (const [index, each] of cases.entries()) {
    const { name, now, data: ownData } = each;
    for (const [at, time] of [now, ...turnTimesOf(each)].entries()) {
      const message = t`This is not a time. Write it as 2026-03-01T09:00:00Z, or as 2026-03-01.`;
      const path = ['cases', index, ...(at > 0 ? ['ask', at - 1] : []), 'now'];
      if (time !== undefined && !timeOf(time)) flaws.push({ path, message });
    }
    for (const { path, list } of changeListsOf(each))
      if (isRowFile(list)) flaws.push(...missing(['cases', index, ...path, 'file'], list.file));
    flaws.push(...missing(['cases', index, 'data'], ownData));
    if (names.has(name.normalize())) {
      flaws.push({ path: ['cases', index, 'name'], message: t`An earlier case has this name. Rename one of them.` });
    }
    names.add(name.normalize());
    if (questionsOf(each).some((question) => !question.trim())) {
      flaws.push({ path: ['cases', index, 'ask'], message: t`A question is empty. Write what you want to ask.` });
    }
  }
  return flaws;
}

/** A time with no zone is UTC, as in SQLite. Undefined for a day such as February 30, which `Date` would roll over. */
function timeOf(text: string): string | undefined {
  const [, day, time = '00:00', zone = 'Z'] = isoTime.exec(text) ?? [];
  const at = Date.parse(`${day}T${time}${zone}`);
  return !Number.isNaN(at) && caseTime(Date.parse(`${day}`)).startsWith(`${day}`) ? caseTime(at) : undefined;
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
  for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name))) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) files.push(...(await filesBelow(path)));
    else if (hasCasesFileName(path) && !(await isAnotherTools(path))) files.push(path);
  }
  return files;
}

/** A file that names an agent file is ours even without its version line, and must not be passed over in silence. */
export function isCasesText(text: string): boolean {
  return hasSpotterKey(text) || /^agent:.*\.agent\./m.test(text);
}

async function isAnotherTools(file: string): Promise<boolean> {
  return readTextFile(file, 'cases file', maxFileBytes).then(
    (text) => !isCasesText(text),
    () => false,
  );
}
