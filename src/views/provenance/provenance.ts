import { setImmediate } from 'node:timers/promises';
import { memoByObject } from '../../base/memo';
import type { LogEvent } from '../../core/log/events';
import { textOf } from '../../core/log/messages';
import type { Setup } from '../../core/log/setup';
import { repliesIn, type ToolStep, type Turn } from '../../core/log/turns';
import { Evidence } from './evidence';
import { type TurnFacts, turnFacts } from './facts';
import { type Findings, findingsInCall, findingsInSetup, findingsInText } from './findings';
import { type Mention, mentionsIn } from './mentions';

export interface Provenance {
  mentions: Mention[];
  /** Only for an answer, which is a reply with no call. */
  facts?: TurnFacts;
}

// An event has one past, so what is computed from it holds on every branch.
const findingsOf = memoByObject((_source: LogEvent | Setup, find: () => Findings) => find());
const traced = new WeakMap<LogEvent, Provenance>();

const textsBetweenPauses = 40;

/** By the key of each reply with text in the `wanted` turns. `turns` are a branch's, from its first. */
export function provenanceOf(turns: Turn[], wanted = turns): Map<string, Provenance> {
  for (const _text of trace(turns, wanted));
  return new Map(
    repliesIn(wanted).flatMap(({ key, event }) => {
      const provenance = traced.get(event);
      return provenance ? [[key, provenance]] : [];
    }),
  );
}

/** Does the work of `provenanceOf` with pauses. In one piece, a history of 9 MB would freeze the editor for seconds. */
export async function traceAhead(turns: Turn[], wanted = turns): Promise<void> {
  let texts = 0;
  for (const _text of trace(turns, wanted)) if (++texts % textsBetweenPauses === 0) await setImmediate();
}

/** Fills `traced`, and yields after each text that it reads. */
function* trace(turns: Turn[], wanted: Turn[]): Generator<void> {
  const untraced = new Set(
    repliesIn(wanted).flatMap(({ event }) =>
      event.discarded || traced.has(event) || !textOf(event.content) ? [] : event,
    ),
  );
  const evidence = new Evidence();
  let lastSetup: Setup | undefined;
  for (const turn of turns) {
    if (untraced.size === 0) return;
    yield evidence.add(findingsOf(turn.event, () => findingsInText(turn.event.text, 'user')));
    const earlierCalls: ToolStep[] = [];
    for (const { event, setup, calls } of repliesIn([turn])) {
      if (event.discarded) continue;
      if (setup && setup !== lastSetup) evidence.add(findingsOf(setup, () => findingsInSetup(setup)));
      lastSetup = setup;
      if (untraced.delete(event) && !traced.has(event)) {
        const facts = calls.length === 0 ? turnFacts(earlierCalls) : undefined;
        traced.set(event, { mentions: mentionsIn(textOf(event.content), evidence), facts });
        yield;
      }
      earlierCalls.push(...calls.filter(({ step, skipped }) => step || skipped));
      for (const { key, step, record, event } of calls) {
        if (step && record) yield evidence.add(findingsOf(event, () => findingsInCall({ key, step, record })));
      }
    }
  }
}
