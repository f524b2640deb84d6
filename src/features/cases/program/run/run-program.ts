import { stripVTControlCharacters } from 'node:util';
import { t } from '../../../../base/l10n';
import { NothingRecorded } from '../../../../conversation/drivers/program/errors';
import { startOn } from '../../../../conversation/opening';
import { requireProgram } from '../../../../conversation/require-program';
import type { Agent } from '../../../../core/agent';
import type { EventTree } from '../../../../core/log/event-tree';
import type { LogEvent } from '../../../../core/log/events';
import { fold, stateOf } from '../../../../core/log/fold';
import { conversationsOf } from '../../../../core/log/program-runs';
import { withChoice } from '../../../../core/model-names';
import type { ModelChoice } from '../../../../core/ports/model';
import type { Program } from '../../../../core/ports/program';
import { endingText } from '../../../../views/endings';
import { noticeWording } from '../../../../views/program-words';
import type { CaseAgent, StartingState } from '../../run/case-agent';
import type { CaseRun } from '../../run/run-turns';
import type { Player } from '../recording/player';
import { secretsOf, withoutNeedOfKeys } from './program-secrets';
import { WholeData } from './whole-data';
import { endOf, openingsOf, wholeTurns } from './whole-run';

const tailLines = 20;
const tailLength = 4000;

export interface ProgramCaseRun extends CaseRun {
  paths: LogEvent[][];
  /** Why the run says nothing about the model's replies, with the end of the program's output. */
  error?: string;
}

export function isStartAllowed({ effects }: Program, runsOutside: boolean | undefined): boolean {
  return effects === 'database' || runsOutside === true;
}

/** Starts the program, and waits for its end. The caller has seen to `isStartAllowed`. */
export async function runProgram(
  caseAgent: CaseAgent,
  start: StartingState,
  questions: string[],
  { player, model }: { player?: Player; model?: ModelChoice },
  signal: AbortSignal,
): Promise<ProgramCaseRun> {
  const { setup } = start.agent;
  const program = requireProgram(start.agent);
  const agent: Agent = {
    ...start.agent,
    program: player ? withoutNeedOfKeys(program) : program,
    setup: { ...setup, model: withChoice(setup.model, player ? { provider: 'script', id: 'recording' } : model) },
  };
  const { controller, dispose } = caseAgent.opened.openCaseRun({
    agent,
    tools: (own) => own,
    script: player && (async (_, { branch = '' }) => player.reply(branch, stateOf(tree, branch))),
  });
  const branch = await controller.add(() => [{ ...startOn(start.data, agent), isTest: true, now: start.now }]);
  const tree: EventTree = (await controller.open(branch)).tree;
  let output = '';
  const write = (text: string): void => {
    output = (output + text).slice(-4 * tailLength);
  };
  const { prepareData } = start;
  const options = { signal, prepareData, isOffline: Boolean(player), terminal: { kind: 'piped', write } } as const;
  const unrecorded = await controller
    .run({ kind: 'launch', branch, questions }, options)
    .then(() => undefined)
    .catch((error: unknown) => (error instanceof NothingRecorded ? error.message : Promise.reject(error)))
    .finally(dispose);
  signal.throwIfAborted();

  const paths = tree.launches.flatMap((launch) => conversationsOf(tree, launch));
  const cause = unrecorded ?? (player?.refusal ? undefined : failureIn(paths));
  // Which of several concurrent conversations ends last is chance, so a replay has the recording's answer.
  const answering = player?.lastBranch;
  const inOrder = paths.toSorted((a, b) => Number(a[0]?.branch === answering) - Number(b[0]?.branch === answering));
  const turns = wholeTurns(inOrder, openingsOf(paths, questions));
  return {
    ...{ agent, tree, turns, paths },
    data: new WholeData(controller.data, tree, signal, turns, endOf(paths)),
    stubbedTools: { recorded: new Map(), lacking: new Set() },
    error: cause && (await secretsOf(program)).hideCredentials(withTail(cause, output)),
  };
}

/** A crash, a hang, a model's failure, or writes that the case cannot see. */
export function failureIn(paths: LogEvent[][]): string | undefined {
  const failures = paths.flatMap((path) => {
    const ending = fold(path).turn?.ending;
    const isProgramsEnd = ['program_crashed', 'program_silent', 'model_calls', 'turn_tokens'].includes(
      ending?.cause?.code ?? '',
    );
    return isProgramsEnd || (ending?.status === 'failed' && ending.message) ? (endingText(ending) ?? []) : [];
  });
  const escapes = paths
    .flat()
    .flatMap((event) =>
      event.type === 'notice' && ['no_hooks', 'wrote_file'].includes(event.notice.code) ? event.notice : [],
    );
  return failures.at(-1) ?? escapes.map((notice) => noticeWording(notice).text)[0];
}

function withTail(cause: string, output: string): string {
  const tail = stripVTControlCharacters(output)
    .trimEnd()
    .split(/\r?\n/)
    .slice(-tailLines)
    .join('\n')
    .slice(-tailLength);
  return tail ? `${cause}\n${t`The end of its output:`}\n${tail}` : `${cause} ${t`It printed nothing.`}`;
}
