import type { Case } from '../case';
import { recordProgram, sampleProgram } from '../program/recording/record';
import { secretsOf } from '../program/run/program-secrets';
import { maskedRecording, type Recording } from '../recording/recording';
import type { CaseAgent, StartingState } from './case-agent';
import { type CaseRun, sampleReplays } from './run-turns';

/** The recording of a live run, with masks for what differs in a few replays of it. */
export async function recordRun(
  caseAgent: CaseAgent,
  start: StartingState,
  testCase: Case,
  { turns, agent, paths }: CaseRun,
  signal: AbortSignal,
): Promise<Recording> {
  if (paths && agent.program) {
    const run = { paths, given: testCase.ask, secrets: await secretsOf(agent.program) };
    return recordProgram(run, await sampleProgram(caseAgent, start, run, signal)).recording;
  }
  const samples = await sampleReplays(caseAgent, start, testCase, turns, signal);
  return maskedRecording(turns, agent.setup, [turns, ...samples.map((sample) => sample.turns)]);
}
