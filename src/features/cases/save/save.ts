import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { maxFileBytes } from '../../../agent-file/names';
import { codeOf, UserError } from '../../../base/errors';
import { decodeText } from '../../../base/files/text-file';
import { writeWhole } from '../../../base/files/write-whole';
import { t } from '../../../base/l10n';
import { BadFile } from '../../../base/problems';
import { type Case, questionsOf } from '../case';
import type { CaseEnvironment } from '../environment';
import { emptyCasesText, encodedLike, withCase } from '../file/append';
import { loadCases } from '../file/cases-file';
import { Recordings } from '../recording/recording-files';
import { stubbedToolsNote } from '../recording/stubbed-tools';
import { type CaseResult, verdictMessage } from '../results';
import { runCases } from '../run/runner';
import { casesIn, type Draft } from './draft';

const maxNameLength = 200;

export function nameProblem(name: string, taken: string[]): string | undefined {
  if (!name.trim()) return t`Give the case a name.`;
  if (name.length > maxNameLength) return t`The name is longer than ${maxNameLength} characters. Shorten it.`;
  return taken.some((each) => each.normalize() === name.trim().normalize())
    ? t`Another case has this name. Choose a different one.`
    : undefined;
}

/** Writes the data, the recording, and last the case, so that a case never names a file that is missing. */
export async function saveCase(environment: CaseEnvironment, draft: Draft, typedName: string): Promise<Case> {
  const { file, agent, data, files, recording, mode } = draft;
  const others = await casesIn(file, agent, environment);
  const problem = nameProblem(
    typedName,
    others.map(({ name }) => name),
  );
  if (problem) throw new UserError(problem);
  const entry = { ...draft.entry, name: typedName.trim() };
  const old = await readFile(file).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return Buffer.alloc(0);
    throw error;
  });
  const bytes = encodedLike(old, withCase(file, decodeText(old) || emptyCasesText(basename(agent)), entry));
  if (bytes.length > maxFileBytes) {
    throw new UserError(t`${file} would pass the limit of 1 MB. Move some of its cases to another file.`);
  }
  if (data && !existsSync(data.file)) await writeWhole(data.file, { copyOf: data.copyOf });
  for (const { path, text } of files) await writeWhole(path, text, mode);
  const [recordings, owner] = [
    new Recordings(environment.schemas),
    { ...entry, ask: questionsOf(entry), file, agent, casesInFile: [...others, entry] },
  ];
  // Renamed cases claim their recordings first, since the new case may have the same question and the old name.
  for (const other of others) await recordings.claim(other);
  // A case that was deleted may have left its recording, which is not this one's.
  await (recording ? recordings.save(owner, recording, mode) : recordings.delete(owner));
  await writeWhole(file, bytes, mode);
  const { cases, problems } = await loadCases(file, environment.schemas);
  const saved = cases.find(({ name }) => name === entry.name);
  if (!saved) throw new BadFile(problems);
  return saved;
}

/** Replays a case that has just been saved. */
export async function replaySavedCase(
  environment: CaseEnvironment,
  saved: Case,
  signal: AbortSignal,
  runsOutside = false,
): Promise<CaseResult | undefined> {
  return (await runCases(environment, [saved], { mode: 'replay', models: () => [undefined], signal, runsOutside }))[0];
}

export function savedCaseMessage(result: CaseResult | undefined): string {
  if (!result || result.lacksRecording) return t`Saved, with no recording. Record the case, or run it live.`;
  if (result.needsOutside) return t`Saved. ${verdictMessage(result)}`;
  if (result.status !== 'passed') return t`Saved, but it does not pass. ${verdictMessage(result)}`;
  const note = result.caseRun && stubbedToolsNote(result.caseRun.stubbedTools);
  return note ? t`Saved. It was run once, and it passed (${note}).` : t`Saved. It was run once, and it passed.`;
}
