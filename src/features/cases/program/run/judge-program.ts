import { t } from '../../../../base/l10n';
import { BadFile, type Flaw } from '../../../../base/problems';
import { fold } from '../../../../core/log/fold';
import type { Tool } from '../../../../core/log/setup';
import type { ModelChoice } from '../../../../core/ports/model';
import { noticeWording } from '../../../../views/program-words';
import { type Case, patternOf } from '../../case';
import { requireMatchableNevers } from '../../file/check-never';
import { judgeLive, judgeReplay } from '../../judge/judge';
import { requireValidQueries } from '../../judge/queries';
import type { Verdict } from '../../judge/verdict';
import { hasSameStart, startDigestOf } from '../../recording/recording';
import type { StoredRecording } from '../../recording/recording-files';
import { otherQuestions } from '../../recording/staleness';
import type { RunResult } from '../../results';
import type { CaseAgent, StartingState } from '../../run/case-agent';
import type { CaseRun } from '../../run/run-turns';
import { compareProgram } from '../recording/compare';
import { conversationsIn } from '../recording/conversations';
import { Player } from '../recording/player';
import { runProgram } from './run-program';

/** A key that a program cannot obey would be ignored in silence. */
export function requireProgramKeys({ context, approve, times, locate }: Case): void {
  const flaws: (Flaw | false)[] = [
    context !== undefined && {
      path: ['context'],
      message: t`A program takes no context. Use program.env in the agent file.`,
    },
    approve !== undefined &&
      approve !== true && { path: ['approve'], message: t`A program's calls cannot be denied. Remove this key.` },
    ...times.map(
      (time, at) =>
        time !== undefined && {
          path: ['ask', at, 'now'],
          message: t`A program has one time for its whole run. Give now for the case.`,
        },
    ),
  ];
  const problems = flaws.flatMap((flaw) => (flaw ? locate(flaw.path, flaw.message) : []));
  if (problems.length > 0) throw new BadFile(problems);
}

/** One run of a program's case, judged. */
export async function runAndJudgeProgram(
  caseAgent: CaseAgent,
  start: StartingState,
  testCase: Case,
  { recording, model }: { recording?: StoredRecording; model?: ModelChoice },
  signal: AbortSignal,
): Promise<RunResult> {
  const difference =
    recording && otherQuestions(recording.given ?? recording.turns.map(({ ask }) => ask), testCase.ask);
  if (difference) return { status: 'stale', difference };
  const player = recording && new Player(conversationsIn(recording));
  const caseRun = await runProgram(caseAgent, start, testCase.ask, { player, model }, signal);
  const { paths, turns, error } = caseRun;
  if (paths.length === 0) return { status: 'failed', error };
  const tools = paths.flat().flatMap((event) => (event.type === 'setup' ? event.setup.tools : []));
  await requireMatchableNevers(testCase, tools, caseAgent.schemas, true);
  await requireValidQueries(turns, caseRun.data, testCase);
  const states = new Map(paths.map((path) => [path.at(-1)?.branch ?? '', fold(path)]));
  const comparison =
    player && compareProgram(player, states, hasSameStart(recording, runDigestOf(testCase, start, caseRun), start));
  const verdict = async (): Promise<Verdict> => {
    if (error) return { status: 'failed', error };
    const unreached = testCase.checks.find(({ turn }) => turn !== undefined && !turns[turn]?.items.length)?.turn;
    if (unreached !== undefined && !comparison?.difference)
      return {
        status: 'failed',
        error: t`Question ${unreached + 1} never reached the model, so its expect cannot be checked. Have the program read each line of its standard input.`,
      };
    return recording && comparison
      ? judgeReplay(caseRun, testCase, recording, comparison)
      : judgeLive(caseRun, testCase);
  };
  return { ...(await verdict()), caseRun, warnings: warningsOn(caseRun, testCase, tools) };
}

/** The run may have found its data only as the program opened it. */
export function runDigestOf(testCase: Case, start: StartingState, { paths = [] }: CaseRun): string {
  const found = paths.at(-1)?.findLast((event) => event.type === 'start');
  return startDigestOf(testCase, { ...start, data: found?.data ?? start.data });
}

function warningsOn({ paths = [] }: CaseRun, { checks }: Case, tools: Tool[]): string[] {
  const notices = paths.flat().flatMap((event) => (event.type === 'notice' ? event.notice : []));
  const unoffered = checks
    .flatMap(({ expect }) => expect.never ?? [])
    .map((each) => patternOf(each).tool)
    .filter((name) => !tools.some((tool) => tool.name === name));
  return [
    ...notices
      .filter(({ code }) => ['not_redirected', 'other_database'].includes(code))
      .map((each) => noticeWording(each).text),
    ...unoffered.map((name) => t`never names ${name}, which the program did not offer in this run. Check the name.`),
  ];
}
