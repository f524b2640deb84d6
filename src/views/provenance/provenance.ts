import { memoByObject } from '../../base/memo';
import type { EventOf, LogEvent } from '../../core/log/events';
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

const traceReply = memoByObject(
  (reply: EventOf<'reply'>, evidence: () => Evidence, earlierCalls: ToolStep[]): Provenance => ({
    mentions: mentionsIn(textOf(reply.content), evidence()),
    facts: reply.content.some((block) => 'toolUse' in block) ? undefined : turnFacts(earlierCalls),
  }),
);

/** By the key of each reply with text in the `wanted` turns. `turns` are a branch's, from its first. */
export function provenanceOf(turns: Turn[], wanted: ReadonlySet<Turn> = new Set(turns)): Map<string, Provenance> {
  const traced = new Map<string, Provenance>();
  const evidence = new Evidence();
  // Building the evidence is the slow part, so it waits for a reply that has not been traced before.
  const unread: Parameters<typeof findingsOf>[] = [];
  const evidenceSoFar = (): Evidence => {
    for (const [source, find] of unread.splice(0)) evidence.add(findingsOf(source, find));
    return evidence;
  };
  let lastSetup: Setup | undefined;
  for (const turn of turns) {
    unread.push([turn.event, () => findingsInText(turn.event.text, 'user')]);
    const earlierCalls: ToolStep[] = [];
    for (const { key, event, setup, calls } of repliesIn([turn])) {
      if (event.discarded) continue;
      if (setup && setup !== lastSetup) unread.push([setup, () => findingsInSetup(setup)]);
      lastSetup = setup;
      if (wanted.has(turn) && textOf(event.content)) traced.set(key, traceReply(event, evidenceSoFar, earlierCalls));
      earlierCalls.push(...calls.filter(({ step, skipped }) => step || skipped));
      for (const { key, step, record, event } of calls) {
        if (step && record) unread.push([event, () => findingsInCall({ key, step, record })]);
      }
    }
  }
  return traced;
}
