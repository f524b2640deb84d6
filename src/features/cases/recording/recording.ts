import type { Json } from '../../../base/json';
import { looksSecret } from '../../../base/secret-values';
import { hiddenMark } from '../../../base/secrets';
import { argumentsToGive } from '../../../conversation/drivers/program/call-arguments';
import { type CallRecord, type Outcome, succeeded, textWithImages } from '../../../core/log/calls';
import { textOf } from '../../../core/log/messages';
import type { Cell } from '../../../core/log/rows';
import { canRewind, type Setup, specOf } from '../../../core/log/setup';
import { callsIn, repliesIn, type ToolStep, type Turn } from '../../../core/log/turns';
import { modelLabel } from '../../../core/model-names';
import { isServer } from '../../../core/ports/database-source';
import type { ModelSettings, RawReply, ToolSpec } from '../../../core/ports/model';
import type { Case } from '../case';
import { isScript } from '../data/data-source';
import { shortDigest } from '../digest';
import { anyText, maskDifferences } from '../masks';
import type { StartingState } from '../run/case-agent';
import { digestsOf, digestTogether, shownColumnsOf, wasAsked, writesDigestOf } from './result-values';

/** All that a request holds besides the turns. */
export interface RequestSettings extends Pick<Setup, 'system' | 'toolChoice' | 'conversationManager'> {
  tools: ToolSpec[];
}

/** A call that was not run has no outcome. `broken` holds arguments that were not JSON. */
export interface RecordedCall {
  tool: string;
  input?: Json;
  broken?: string;
  /** What a program was given, where `input` cannot hold its numbers as they were written. */
  written?: string;
  outcome?: Outcome;
  result?: string;
  /**
   * For a successful call: a digest of each column that its result shows. Rewording the result does not change them.
   */
  rows?: Record<string, string>;
  /** A digest of those columns row by row, if there are several columns and several rows. */
  together?: string;
  /** For a tool that a replay does not run: the context values that it set. */
  set?: Record<string, Cell>;
  /** It needed an approval. */
  asked?: true;
  /** A digest of the rows that it wrote. */
  wrote?: string;
}

export interface RecordedReply {
  text?: string;
  calls?: RecordedCall[];
  stopReason: string;
  /** A program sent it as history, and no model gave it. */
  brought?: true;
  /** What a program's request changed of the settings, as at a handoff. */
  settings?: Partial<RequestSettings>;
}

interface RecordedTurn {
  ask: string;
  /** The model's summary of the older turns, made before it replied. */
  summary?: string;
  replies: RecordedReply[];
}

export interface RecordedConversation extends RequestSettings {
  turns: RecordedTurn[];
}

/** These fields determine every request, so a run that matches them sent the model the same requests. */
export interface Recording extends RecordedConversation {
  model: string;
  /** The time of the run, for a case that names none. */
  now?: string;
  /** If the run passed, a digest of what it started from. */
  passedOn?: string;
  /** For a program: the questions that it was given, and the conversations that ended before its last. */
  given?: string[];
  others?: RecordedConversation[];
}

export function requestSettingsOf({ system, tools, toolChoice, conversationManager }: Setup): RequestSettings {
  return { system, toolChoice, conversationManager, tools: tools.filter(({ enabled }) => enabled).map(specOf) };
}

/** The model's label without a folder or an AWS account number, since recordings are committed. */
function publicLabel(model: ModelSettings): string {
  return modelLabel(model).replace(/arn:aws[^/]*\//, '');
}

export function modelsIn(setups: Setup[]): string {
  return [...new Set(setups.map(({ model }) => publicLabel(model)))].join(', ');
}

export function recordingOf(turns: Turn[], setup: Setup): Recording {
  const model = modelsIn(repliesIn(turns).map((reply) => reply.setup ?? setup));
  return { model, ...requestSettingsOf(setup), turns: turns.map(recordedTurn) };
}

export function recordedTurn(turn: Turn): RecordedTurn {
  return {
    ask: turn.event.text,
    summary: turn.items.flatMap(({ event }) => (event.type === 'summary' ? event.text : []))[0],
    replies: repliesIn([turn]).map(({ event, calls }) => ({
      text: textOf(event.content) || undefined,
      calls: calls.length > 0 ? calls.map((step, at) => recordedCall(step, event.written?.[at])) : undefined,
      stopReason: event.stopReason,
    })),
  };
}

function recordedCall({ call, record, tool }: ToolStep, written: string | undefined): RecordedCall {
  return {
    tool: call.name,
    ...(call.broken ? { broken: call.broken.json } : { input: call.input }),
    ...(written && { written: argumentsToGive(call, written) }),
    ...(record && !record.unseen && { outcome: record.outcome, result: textWithImages(record) }),
    ...(record?.set && tool && !canRewind(tool) && { set: recordedSet(record) }),
  };
}

/** Recordings are committed, so what looks secret is left out, unless the model read it anyway. */
function recordedSet({ set = {}, text }: CallRecord): Record<string, Cell> {
  const entries = Object.entries(set).map(([name, each]) => {
    const isShown = 'value' in each && (!looksSecret(name, each.value) || text.includes(String(each.value)));
    return [name, isShown ? each.value : hiddenMark];
  });
  return Object.fromEntries(entries);
}

/** In the order of `callsIn`. */
export function recordedCalls({ turns }: Pick<Recording, 'turns'>): RecordedCall[] {
  return turns.flatMap(({ replies }) => replies.flatMap(({ calls = [] }) => calls));
}

export function rawReplyOf({ text = '', calls = [], stopReason }: RecordedReply): RawReply {
  const blocks = calls.map(({ tool, input = {}, broken, written }) => ({
    toolCall: { id: '', name: tool, json: written ?? broken ?? JSON.stringify(input) },
  }));
  return { blocks: [{ text }, ...blocks], stopReason };
}

/**
 * The recording of some turns, with masks for what differs among `samples`, which are other runs of those turns. The
 * results are taken from `source`, which can also be another run.
 */
export function maskedRecording(turns: Turn[], setup: Setup, samples: Turn[][], source = turns): Recording {
  const recording = recordingOf(turns, setup);
  const [steps, runs] = [callsIn(source), samples.map(callsIn)];
  for (const [index, call] of recordedCalls(recording).entries()) {
    const step = steps[index];
    if (!step?.record || call.result === undefined) continue;
    const others = runs.flatMap(({ [index]: other }) => (other?.record?.outcome === call.outcome ? (other ?? []) : []));
    const varies = (pick: (each: ToolStep) => unknown): boolean => new Set(others.map(pick)).size > 1;
    const results = others.flatMap(({ record }) => (record ? textWithImages(record) : []));
    call.result = maskDifferences(textWithImages(step.record), results);
    if (!succeeded(step.record.outcome)) continue;
    const digests = Object.entries(digestsOf(shownColumnsOf(step)));
    call.rows = Object.fromEntries(
      digests.filter(([name]) => !varies((each) => digestsOf(shownColumnsOf(each))[name])),
    );
    const names = Object.keys(call.rows);
    const together = (each: ToolStep): string | undefined => digestTogether(shownColumnsOf(each), names);
    call.together = varies(together) ? undefined : together(step);
    call.asked = wasAsked(step) || undefined;
    call.wrote = varies(writesDigestOf) ? anyText : writesDigestOf(step);
  }
  return recording;
}

/**
 * A digest of what a run starts from. Pinned data is left out: only a migration changes it, and should keep its rows.
 */
export function startDigestOf(
  testCase: Pick<Case, 'data' | 'before' | 'context' | 'times'>,
  start: StartingState,
): string {
  const { data, before, context, times } = testCase;
  const named = isServer(start.agent.database) ? start.scriptDigest : start.data?.snapshot;
  const snapshot = data === undefined || isScript(data) ? named : undefined;
  return shortDigest([
    snapshot,
    before,
    start.now,
    times.filter(Boolean),
    Object.entries({ ...start.agent.setup.context, ...context }).sort(),
  ]);
}

/** Whether the recorded run passed on the same start. A server's own data may have changed, with nothing to tell by. */
export function hasSameStart({ passedOn }: Recording, digest: string, start: StartingState): boolean {
  return passedOn === digest && (!isServer(start.agent.database) || start.scriptDigest !== undefined);
}
