import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { BadFile } from '../../../base/problems';
import { summarize } from '../../../base/text';
import type { OpenAgent } from '../../../conversation/open-agent';
import type { Turn } from '../../../core/log/turns';
import { type Case, type CaseEntry, questionsOf } from '../case';
import { notesFileFor } from '../data/data-notes';
import { modeForRowsIn } from '../data/data-source';
import type { PinnedData } from '../data/pin';
import type { CaseEnvironment } from '../environment';
import { casesFileOf, loadCases } from '../file/cases-file';
import type { NewFile } from '../file/row-files';
import { hasMask } from '../masks';
import { idMasksIn } from '../program/recording/templates';
import { isStartAllowed } from '../program/run/run-program';
import { draftProgramCase } from '../program/save/draft-program';
import { savedRunOf } from '../program/save/saved-run';
import { type Recording, recordedCalls } from '../recording/recording';
import { draftTurns, turnsUpTo } from './draft-turns';

const largeDataBytes = 10_000_000;

/** A case as it would be saved. Nothing has been written. */
export interface Draft {
  file: string;
  agent: string;
  entry: CaseEntry;
  takenNames: string[];
  data?: PinnedData;
  /** The other files to write in the cases' folder. */
  files: NewFile[];
  recording?: Recording;
  /** Why there is no recording. */
  uncarried: string[];
  /** Its program is not started without permission for outside effects. */
  needsOutside: boolean;
  /** The file mode for new files that hold rows of the database. */
  mode?: number;
  notes: string[];
}

/** With `runsOutside`, a program may be started even though it can act outside the database. */
export async function draftCase(
  environment: CaseEnvironment,
  opened: OpenAgent,
  { branch, key, runsOutside }: { branch: string; key?: string; runsOutside?: boolean },
  signal: AbortSignal,
): Promise<Draft> {
  const { tree } = await opened.controller.open(branch);
  const from = { tree, database: opened.controller.data };
  const run = savedRunOf(tree, branch, key);
  const whole = run ? [] : turnsUpTo(tree, branch, key);
  const file = casesFileOf(opened.file);
  const takenNames = (await casesIn(file, opened.file, environment)).map(({ name }) => name);
  const caseAgent = environment.openAgent(opened.file);
  const drafting = run
    ? draftProgramCase(caseAgent, file, { ...from, run, runsOutside }, signal)
    : draftTurns(caseAgent, file, { ...from, whole }, signal);
  const drafted = await drafting.finally(() => caseAgent.dispose());
  const { agent, entry, data, files, uncarried, notes } = drafted;
  const recording = uncarried.length === 0 ? drafted.recording : undefined;
  const name = freeName(summarize(questionsOf(entry).at(-1) ?? agent.name, 80), takenNames);
  return {
    ...{ file, takenNames, data, recording, uncarried },
    agent: opened.file,
    needsOutside: agent.program !== undefined && !isStartAllowed(agent.program, runsOutside),
    entry: { name, ...entry },
    files: [
      ...files,
      ...(data && !data.isShared ? notesFileFor(data.file, { leftOut: data.leftOut, migrations: [] }) : []),
    ],
    mode: await modeForRowsIn(agent.database ?? (run && (await opened.controller.check()).agent?.database)),
    notes: [...notes, ...notesOn(drafted.turns, recording, data)],
  };
}

function notesOn(turns: Turn[], recording: Recording | undefined, data: PinnedData | undefined): string[] {
  const masked = new Set(
    [recording ?? [], recording?.others ?? []]
      .flat()
      .flatMap(recordedCalls)
      .flatMap(({ tool, result = '' }) => (hasMask(result) || idMasksIn(result).length > 0 ? tool : [])),
  );
  const { replaced = [], kept = [] } = data?.secrets ?? {};
  const notes = [
    replaced.length > 0 && t`The data has other values in these secret columns: ${replaced.join(', ')}.`,
    kept.length > 0 &&
      t`The data keeps every value of these secret columns, which your code or reveal names: ${kept.join(', ')}.`,
    turns.length > 1 && t`The case asks the earlier questions too, in order.`,
    masked.size > 0 &&
      t`Values that differ from run to run are masked in the recorded results of: ${[...masked].join(', ')}.`,
    data &&
      data.bytes > largeDataBytes &&
      t`This data is large for a repository. Consider a smaller database for tests.`,
  ];
  return notes.filter((note) => typeof note === 'string');
}

/** The cases that a file has. Refuses a file that a case of this agent cannot be added to. */
export async function casesIn(file: string, agentFile: string, { schemas }: CaseEnvironment): Promise<Case[]> {
  if (!statSync(file, { throwIfNoEntry: false })?.size) return [];
  const { agent = '', cases, problems } = await loadCases(file, schemas);
  if (problems.length > 0) throw new BadFile(problems);
  if (resolve(agent) !== agentFile) {
    throw new UserError(t`${file} holds the cases of another agent, ${basename(agent)}. Rename it, then save again.`);
  }
  return cases;
}

function freeName(name: string, taken: string[]): string {
  let free = name;
  for (let number = 2; taken.includes(free); number++) free = `${name} (${number})`;
  return free;
}
