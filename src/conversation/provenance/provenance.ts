import { textOf } from '../../core/messages';
import type { TurnStory } from '../views/story';
import { Evidence } from './evidence';
import { type Facts, factsOf } from './facts';
import { type Findings, findingsInCall, findingsInSetup, findingsInText, type Taken } from './findings';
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

// An event has one past, so what is computed from it holds on every branch, for as long as its log is open.
const ofReply = new WeakMap<object, Provenance>();
const ofTold = new WeakMap<object, Findings>();
/** By a branch's first question: the evidence as it was last left, which the next reply only adds to. */
const latest = new WeakMap<object, { evidence: Evidence; events: object[] }>();

function evidenceOf(told: Told[], root: object): Evidence {
  const left = latest.get(root);
  // The last event fixes all before it, unless it is a setup, which branches with other questions share.
  const sameAt = (back: number): boolean => left?.events.at(-back) === told[(left?.events.length ?? 0) - back]?.event;
  const isPast = left && sameAt(1) && sameAt(2);
  const { evidence, events } = isPast ? left : { evidence: new Evidence(), events: [] as object[] };
  for (const { event, read } of told.slice(events.length)) {
    const findings = ofTold.get(event) ?? read();
    ofTold.set(event, findings);
    evidence.add(findings);
    events.push(event);
  }
  latest.set(root, { evidence, events });
  return evidence;
}

/** By the key of each reply that has text. `turns` are a branch's, from its first. */
export function provenanceOf(turns: TurnStory[]): Map<string, Provenance> {
  return new Map(traceReplies(turns));
}

/** The same, a reply at a time, for a caller that must not be kept long. */
export function* traceReplies(turns: TurnStory[]): Generator<[string, Provenance]> {
  const told: Told[] = [];
  let lastSetup: object | undefined;
  for (const turn of turns) {
    told.push({ event: turn.event, read: () => findingsInText(turn.event.text, 'user') });
    const taken: Taken[] = [];
    for (const reply of turn.items) {
      if (reply.kind !== 'reply' || reply.event.discarded) continue;
      const { event, setup, calls } = reply;
      if (setup && setup !== lastSetup) told.push({ event: setup, read: () => findingsInSetup(setup) });
      lastSetup = setup;
      const text = textOf(event.content);
      if (text) {
        const provenance = ofReply.get(event) ?? {
          mentions: mentionsIn(text, evidenceOf(told, turns[0]?.event ?? event)),
          facts: calls.length === 0 ? factsOf(taken) : undefined,
        };
        ofReply.set(event, provenance);
        yield [reply.key, provenance];
      }
      for (const { key, step, record, event: result } of calls) {
        if (!step || !record) continue;
        taken.push({ key, step, record });
        told.push({ event: result, read: () => findingsInCall({ key, step, record }) });
      }
    }
  }
}
