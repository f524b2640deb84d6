import { t } from '../../../base/l10n';
import type { RunOptions } from '../../../conversation/commands';
import { startOn } from '../../../conversation/opening';
import type { Agent } from '../../../core/agent';
import type { CallRecord } from '../../../core/log/calls';
import type { EventTree } from '../../../core/log/event-tree';
import type { LogEvent } from '../../../core/log/events';
import { stateOf, turnsOf } from '../../../core/log/fold';
import type { Turn } from '../../../core/log/turns';
import type { Answer } from '../../../core/loop/gate';
import { dueForSummary } from '../../../core/loop/history';
import { withChoice } from '../../../core/model-names';
import type { ModelChoice, ModelOutcome } from '../../../core/ports/model';
import type { Tools } from '../../../core/ports/tools';
import type { Case, Decision } from '../case';
import { type Recording, rawReplyOf, recordingOf } from '../recording/recording';
import { type StubbedTools, stubOutsideTools } from '../recording/stubbed-tools';
import type { CaseAgent, StartingState } from './case-agent';
import { RunData } from './run-data';

export type CaseInput = Pick<Case, 'ask' | 'times' | 'approve' | 'context'>;

/** Who replies: a recording, else a model, which is the agent's own unless one is chosen. */
export interface ReplySource {
  recording?: Recording;
  model?: ModelChoice;
  /** If true, tools that act outside the database run. Otherwise they are stubbed with this recording's results. */
  outside?: true | Recording;
}

/** One run of a case. */
export interface CaseRun {
  agent: Agent;
  tree: EventTree;
  turns: Turn[];
  data: RunData;
  stubbedTools: StubbedTools;
  /** For a program: the path of each conversation, in the order in which they ended. `turns` has the steps of all. */
  paths?: LogEvent[][];
}

/** Takes a case's turns through the same controller and loop as the chat's. Rejects once the signal is aborted. */
export async function runTurns(
  caseAgent: CaseAgent,
  start: StartingState,
  testCase: CaseInput,
  { recording, model, outside = recording }: ReplySource,
  signal: AbortSignal,
): Promise<CaseRun> {
  // A replay calls no model, so it is labelled as a script wherever the run is shown.
  const settings = withChoice(start.agent.setup.model, recording ? { provider: 'script', id: 'recording' } : model);
  const agent: Agent = { ...start.agent, setup: { ...start.agent.setup, model: settings } };
  const stubbedTools: StubbedTools = { recorded: new Map(), lacking: new Set() };
  // One for the whole run, so that each recorded result is used once.
  let tools: Tools | undefined;
  const { controller, dispose } = caseAgent.opened.openCaseRun({
    // With no database to apply to, not even `apply: auto` can write one.
    agent: { ...agent, database: undefined },
    tools: (own) => (tools ??= outside === true ? own : stubOutsideTools(own, outside, stubbedTools)),
    script: recording && (async () => recordedReply(recording, tree)),
  });
  const branch = await controller.add(() => [{ ...startOn(start.data, agent), isTest: true, now: start.now }]);
  const tree: EventTree = (await controller.open(branch)).tree;

  const { approve = false, context } = testCase;
  const options: RunOptions = { context, signal, approvals: approve === true ? 'grant' : approve ? 'ask' : 'refuse' };
  const decide = decider(Array.isArray(approve) ? approve : []);
  try {
    for (const [turn, text] of testCase.ask.entries()) {
      signal.throwIfAborted();
      await controller.run({ kind: 'ask', branch, text, now: testCase.times[turn] }, options);
      for (let head = tree.head(branch); head?.type === 'hold' && 'call' in head.stop; head = tree.head(branch)) {
        signal.throwIfAborted();
        await controller.run({ kind: 'answer', stop: head.id, answer: decide(head.stop.call) }, options);
      }
      if (!recording && stateOf(tree, branch).turn?.ending?.failure) break;
    }
  } finally {
    await dispose();
  }
  signal.throwIfAborted();
  return { agent, tree, turns: turnsOf(tree, branch), data: new RunData(controller.data, tree, signal), stubbedTools };
}

/** Replays some turns a few times, to see what differs from run to run. Tools with outside effects are stubbed. */
export async function sampleReplays(
  caseAgent: CaseAgent,
  start: StartingState,
  testCase: CaseInput,
  turns: Turn[],
  signal: AbortSignal,
  runs = 4,
): Promise<CaseRun[]> {
  const recording = recordingOf(turns, start.agent.setup);
  const samples: CaseRun[] = [];
  while (samples.length < runs) samples.push(await runTurns(caseAgent, start, testCase, { recording }, signal));
  return samples;
}

/** A code tool's call can need two approvals, to run and then for its rows. One decision answers both. */
function decider(decisions: Decision[]): (call: Pick<CallRecord, 'toolUseId' | 'unrun'>) => Answer {
  const asked: string[] = [];
  return ({ toolUseId, unrun }) => {
    if (!asked.includes(toolUseId)) asked.push(toolUseId);
    const decision = decisions[asked.indexOf(toolUseId)] ?? false;
    if (typeof decision === 'boolean') return { action: decision ? 'approve' : 'deny' };
    return decision.afterRun && unrun ? { action: 'approve' } : { action: 'deny', reason: decision.deny };
  };
}

function recordedReply(recording: Recording, tree: EventTree): ModelOutcome {
  const state = stateOf(tree, tree.id);
  const turn = recording.turns[state.turns.length - 1];
  if (state.setup && dueForSummary(state, state.setup)) {
    return { reply: rawReplyOf({ text: turn?.summary, stopReason: 'end_turn' }) };
  }
  const reply = turn?.replies[state.turn?.modelCalls ?? 0];
  if (reply) return { reply: rawReplyOf(reply) };
  return { failure: { kind: 'refused_request', message: t`The recording has no more replies.`, retries: 0 } };
}
