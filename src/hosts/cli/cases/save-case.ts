import { UserError } from '../../../base/errors';
import { countedInEnglish, formatBytes } from '../../../base/text';
import { openCaseEnvironment } from '../../../compose';
import type { OpenAgent } from '../../../conversation/open-agent';
import type { CaseEnvironment } from '../../../features/cases/environment';
import { caseYaml } from '../../../features/cases/file/append';
import { type Draft, draftCase } from '../../../features/cases/save/draft';
import { nameProblem, replaySavedCase, saveCase, savedCaseMessage } from '../../../features/cases/save/save';
import { secretWarning } from '../../../features/cases/save/secrets';
import { agentCommand, host, jsonFlag, withAgent } from '../program';
import { askLine, canAsk, print, printJson, report } from '../terminal';
import { displayPath, printDetails, resultsJson } from './report';

interface SaveFlags {
  turn?: string;
  name?: string;
  dryRun?: boolean;
  approve?: boolean;
  runOutside?: boolean;
  json?: boolean;
}

export function addSaveCaseCommand(): void {
  agentCommand('save-case', 'save a turn as a case, with its starting data and its recording')
    .argument('<branch>', 'the branch')
    .option('--turn <id>', 'a question or step that "spotter show" prints (default: the last turn)')
    .option('--name <name>', "the case's name (default: its question)")
    .option('--dry-run', 'show what would be saved, and write nothing')
    .option('--approve', 'save without asking')
    .option('--run-outside', 'try the case with a program, or with tools, that can act outside the database')
    .option(...jsonFlag)
    .action((path: string, branch: string, flags: SaveFlags) =>
      withAgent(path, (agent) => {
        const environment = openCaseEnvironment(host);
        return save(environment, agent, branch, flags).finally(() => environment.dispose());
      }),
    );
}

async function save(environment: CaseEnvironment, agent: OpenAgent, branch: string, flags: SaveFlags): Promise<number> {
  const { signal } = new AbortController();
  const draft = await draftCase(environment, agent, { branch, key: flags.turn, runsOutside: flags.runOutside }, signal);
  const { name = draft.entry.name } = flags;
  const problem = nameProblem(name, draft.takenNames);
  if (problem) throw new UserError(problem);
  const entry = { ...draft.entry, name };
  show({ ...draft, entry }, flags.json ? report : print);
  const { file, data, uncarried, notes } = draft;
  const shown = {
    file,
    case: entry,
    data: data ? { file: data.file, bytes: data.bytes, tables: data.tables } : null,
    uncarried,
    notes,
    warnings: [secretWarning(entry) ?? []].flat(),
  };
  const mustAsk = canAsk() && !flags.approve;
  if (flags.dryRun || (mustAsk && !/^y/i.test((await askLine('Save it? [y/N] ')) ?? ''))) {
    if (flags.json) printJson({ ...shown, saved: false, result: null });
    else print('Nothing was saved.');
    return flags.dryRun ? 0 : 1;
  }
  const saved = await saveCase(environment, draft, name);
  const result = draft.recording ? await replaySavedCase(environment, saved, signal, flags.runOutside) : undefined;
  if (flags.json)
    printJson({ ...shown, saved: true, result: result ? resultsJson([result], new Map()).cases[0] : null });
  else {
    print(savedCaseMessage(result), result?.status === 'passed' ? 'good' : 'warning');
    if (result) printDetails(result);
  }
  return result && result.status !== 'passed' && !result.needsOutside ? 1 : 0;
}

function show(draft: Draft, say: typeof print): void {
  const { file, entry, data, uncarried, notes } = draft;
  say(`For ${displayPath(file)}:\n\n${caseYaml(entry)}`);
  if (data) {
    say(
      `Data: the tables that the agent can reach, as they were before the first question, ${formatBytes(data.bytes)}.`,
    );
    say(
      `${data.isShared ? 'It is already in' : 'It goes to'} ${displayPath(data.file)}. Whoever gets that file can read every row.`,
    );
    for (const { name, rows } of data.tables)
      say(`  ${name}: ${rows === null ? 'not counted' : countedInEnglish(rows, 'row')}`);
  }
  for (const note of notes) say(note, 'plain');
  if (uncarried.length > 0) say(['No recording can be saved.', ...uncarried].join('\n  '), 'warning');

  const aboutSecrets = secretWarning(entry);
  if (aboutSecrets) say(aboutSecrets, 'warning');
}
