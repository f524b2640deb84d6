import { type CallStory, callsIn, repliesIn, type TurnStory } from '../../conversation/views/story';
import { type Setup, specOf } from '../../core/agent';
import { type Outcome, textForModel } from '../../core/calls';
import type { Json } from '../../core/json';
import { textOf } from '../../core/messages';
import type { ModelSettings, RawReply, ToolSpec } from '../../core/model';
import { modelLabel } from '../../core/model-names';
import type { ClockTest } from '../clock';
import { maskClock, maskDifferences } from '../masks';

/** All that a request holds besides the turns. */
export interface Wording extends Pick<Setup, 'system' | 'toolChoice' | 'conversationManager'> {
  tools: ToolSpec[];
}

/** A call that was not run has no outcome. `broken` holds arguments that were not JSON. */
export interface RecordedCall {
  tool: string;
  input?: Json;
  broken?: string;
  outcome?: Outcome;
  result?: string;
}

export interface RecordedReply {
  text?: string;
  calls?: RecordedCall[];
  stopReason: string;
}

export interface RecordedTurn {
  ask: string;
  /** What the model made of the older turns before it replied. */
  summary?: string;
  replies: RecordedReply[];
}

/** Each request is a function of these, so a run that agrees with them sent the model the same. */
export interface Recording extends Wording {
  model: string;
  turns: RecordedTurn[];
}

export function wordingOf({ system, tools, toolChoice, conversationManager }: Setup): Wording {
  return { system, toolChoice, conversationManager, tools: tools.filter(({ enabled }) => enabled).map(specOf) };
}

/** With no folder, and no AWS account number. */
function publicLabel(model: ModelSettings): string {
  return modelLabel(model).replace(/arn:aws[^/]*\//, '');
}

export function recordingOf(turns: TurnStory[], setup: Setup): Recording {
  const models = repliesIn(turns).map((reply) => publicLabel((reply.setup ?? setup).model));
  return { model: [...new Set(models)].join(', '), ...wordingOf(setup), turns: turns.map(recordedTurn) };
}

function recordedTurn(turn: TurnStory): RecordedTurn {
  return {
    ask: turn.event.text,
    summary: turn.items.flatMap(({ event }) => (event.type === 'summary' ? event.text : []))[0],
    replies: repliesIn([turn]).map(({ event, calls }) => ({
      text: textOf(event.content) || undefined,
      calls: calls.length > 0 ? calls.map(recordedCall) : undefined,
      stopReason: event.stopReason,
    })),
  };
}

function recordedCall({ call, record }: CallStory): RecordedCall {
  return {
    tool: call.name,
    ...(call.broken ? { broken: call.broken.json } : { input: call.input }),
    ...(record && { outcome: record.outcome, result: textForModel(record) }),
  };
}

/** In the order of `callsIn`. */
export function recordedCalls({ turns }: Pick<Recording, 'turns'>): RecordedCall[] {
  return turns.flatMap(({ replies }) => replies.flatMap(({ calls = [] }) => calls));
}

export function rawReplyOf({ text = '', calls = [], stopReason }: RecordedReply): RawReply {
  const blocks = calls.map(({ tool, input = {}, broken }) => ({
    toolCall: { id: '', name: tool, json: broken ?? JSON.stringify(input) },
  }));
  return { blocks: [{ text }, ...blocks], stopReason };
}

/** The recording of some turns, without what the clock gave and what differs among `samples`, which are replays. */
export function steadyRecording(
  turns: TurnStory[],
  setup: Setup,
  samples: TurnStory[][],
  isFromClock: ClockTest,
): Recording {
  const recording = recordingOf(turns, setup);
  const stories = callsIn(turns);
  const others = samples.map(callsIn);
  for (const [index, call] of recordedCalls(recording).entries()) {
    if (call.result === undefined) continue;
    const results = others.flatMap((calls) => {
      const record = calls[index]?.record;
      return record && record.outcome === call.outcome ? textForModel(record) : [];
    });
    call.result = maskClock(maskDifferences(call.result, results), (value) => isFromClock(value, stories[index]));
  }
  return recording;
}
