import { atOnce } from '../../base/at-once';
import type { CallStory, TurnStory } from '../../conversation/turns';
import { textOf } from '../../core/log/messages';
import { Evidence } from './evidence';
import { type Facts, factsOf } from './facts';
import { type Findings, findingsInCall, findingsInSetup, findingsInText } from './findings';
import { type Mention, mentionsIn } from './mentions';

export interface Provenance {
  mentions: Mention[];
  /** Only for an answer, which is a reply with no call. */
  facts?: Facts;
}

/** Something that the model was told. `event` is the log's own object, which never changes. */
interface Told {
  event: object;
  read(): Findings;
}

/** What a turn adds to what the model was told, and the setup that it ends with. */
interface TurnTrace {
  told: Told[];
  setup?: object;
  replies: [string, Provenance][];
}

/** The turns before one. `root` is the first question. */
interface Past {
  told: Told[];
  setup?: object;
  root: object;
}

// An event has one past, so what is computed from it holds on every branch, for as long as its log is open.
const ofReply = new WeakMap<object, Provenance>();
const ofTurn = new WeakMap<TurnStory, TurnTrace>();
const ofTold = new WeakMap<object, Findings>();
/** By a branch's first question: the evidence as it was last left, which the next reply only adds to. */
const latest = new WeakMap<object, { evidence: Evidence; events: object[] }>();

function findingsOf({ event, read }: Told): Findings {
  const findings = ofTold.get(event) ?? read();
  ofTold.set(event, findings);
  return findings;
}

/** One turn can hold many long results, so there is a pause after each. */
function* readAhead(told: Told[]): Generator<void> {
  for (const each of told) {
    if (ofTold.has(each.event)) continue;
    findingsOf(each);
    yield;
  }
}

function evidenceOf(told: Told[], root: object): Evidence {
  const left = latest.get(root);
  // The last event fixes all before it, unless it is a setup, which branches with other questions share.
  const sameAt = (back: number): boolean => left?.events.at(-back) === told[(left?.events.length ?? 0) - back]?.event;
  const isPast = left && sameAt(1) && sameAt(2);
  const { evidence, events } = isPast ? left : { evidence: new Evidence(), events: [] as object[] };
  for (const each of told.slice(events.length)) {
    evidence.add(findingsOf(each));
    events.push(each.event);
  }
  latest.set(root, { evidence, events });
  return evidence;
}

/** By the key of each reply that has text. `turns` are a branch's, from its first. */
export function provenanceOf(turns: TurnStory[]): Map<string, Provenance> {
  return atOnce(traceReplies(turns));
}

/** The same, with a pause at each turn and each text that has not been traced yet. */
export function* traceReplies(turns: TurnStory[]): Generator<void, Map<string, Provenance>> {
  const past: Past = { told: [], root: turns[0]?.event ?? {} };
  const traced = new Map<string, Provenance>();
  for (const turn of turns) {
    let trace = ofTurn.get(turn);
    if (!trace) {
      trace = yield* traceTurn(turn, past);
      ofTurn.set(turn, trace);
      yield;
    }
    for (const told of trace.told) past.told.push(told);
    past.setup = trace.setup;
    for (const [key, provenance] of trace.replies) traced.set(key, provenance);
  }
  return traced;
}

function* traceTurn(turn: TurnStory, past: Past): Generator<void, TurnTrace> {
  const told: Told[] = [{ event: turn.event, read: () => findingsInText(turn.event.text, 'user') }];
  const trace: TurnTrace = { told, setup: past.setup, replies: [] };
  const settled: CallStory[] = [];
  for (const reply of turn.items) {
    if (reply.kind !== 'reply' || reply.event.discarded) continue;
    const { event, setup, calls } = reply;
    if (setup && setup !== trace.setup) told.push({ event: setup, read: () => findingsInSetup(setup) });
    trace.setup = setup;
    const text = textOf(event.content);
    if (text) {
      yield* readAhead(told);
      const provenance = ofReply.get(event) ?? {
        mentions: mentionsIn(text, evidenceOf(past.told.concat(told), past.root)),
        facts: calls.length === 0 ? factsOf(settled) : undefined,
      };
      ofReply.set(event, provenance);
      trace.replies.push([reply.key, provenance]);
    }
    settled.push(...calls.filter(({ step, skipped }) => step || skipped));
    for (const { key, step, record, event: result } of calls) {
      if (step && record) told.push({ event: result, read: () => findingsInCall({ key, step, record }) });
    }
  }
  return trace;
}
