import { t } from '../../../../base/l10n';
import { summarize } from '../../../../base/text';
import type { BranchState } from '../../../../core/log/state';
import { callsIn } from '../../../../core/log/turns';
import { findBrokenTool } from '../../recording/broken-tools';
import { type RecordedConversation, recordedCalls } from '../../recording/recording';
import {
  type Change,
  type Comparison,
  mismatchOf,
  resultChanges,
  settingsChanges,
  turnLengthChanges,
} from '../../recording/staleness';
import { asRecorded, mapSent, recordedReplies, sentIn, settingsOf } from './conversations';
import type { Player } from './player';
import { matchTemplate } from './templates';

/** How a program's replay differs from its recording. `isSameStart` is as for `findBrokenTool`. */
export function compareProgram(player: Player, states: Map<string, BranchState>, isSameStart: boolean): Comparison {
  const { recorded, branches, refusal } = player;
  const pairs = recorded.flatMap((conversation) => {
    const state = states.get(branches.get(conversation) ?? '');
    if (!state) return [];
    const now = asRecorded(state, state.turn?.ending?.failure !== undefined);
    return { state, now, was: withValuesOf(now, conversation) };
  });
  const unasked = recorded.filter((each) => !branches.has(each)).map(({ turns }) => turns[0]?.ask ?? '');
  // A refusal ends the program, so whatever else is missing follows from it.
  const missing: Change[] = refusal
    ? [{ what: refusal.message, before: refusal.expected, after: refusal.actual }]
    : [
        ...pairs.flatMap(({ was, now, state }) => turnLengthChanges(was, now, state.turns)),
        ...unasked.map((ask) => ({
          what: t`The program no longer asks: ${summarize(ask, 200)}`,
          before: ask,
          after: '',
        })),
      ];
  const [broken] = pairs.flatMap(({ was, state }) => findBrokenTool(was, state.turns, isSameStart) ?? []);
  const changes = pairs.flatMap(({ was, now, state }) => changesIn(was, now, state));
  return { difference: mismatchOf([...changes, ...missing]), isComparable: !refusal, broken };
}

/** The recording, with this run's text in the place of each template that it fits. */
function withValuesOf(actual: RecordedConversation, recorded: RecordedConversation): RecordedConversation {
  const sent = sentIn(actual);
  return mapSent(recorded, (template, place) => {
    const text = sent.get(place);
    return text !== undefined && matchTemplate(text.normalize(), template.normalize()) ? text : template;
  });
}

/** Compares only the steps that both have. */
function changesIn(was: RecordedConversation, now: RecordedConversation, { turns }: BranchState): Change[] {
  const [oldReplies, oldCalls, steps] = [recordedReplies(was), recordedCalls(was), callsIn(turns)];
  const questions = now.turns.flatMap(({ ask }, at): Change[] => {
    const before = was.turns[at]?.ask ?? ask;
    return before === ask ? [] : [{ what: t`The questions have changed.`, before, after: ask }];
  });
  const requests = recordedReplies(now).flatMap((reply, at): Change[] => {
    const old = oldReplies[at];
    if (!old) return [];
    const history = { what: t`The history that the program sends has changed.`, before: old.text, after: reply.text };
    const isOtherHistory = old.brought !== reply.brought || (old.brought && old.text !== reply.text);
    return [...settingsChanges(settingsOf(old), settingsOf(reply)), ...(isOtherHistory ? [history] : [])];
  });
  const results = recordedCalls(now).flatMap((call, at) =>
    call.outcome && oldCalls[at]?.outcome ? resultChanges(oldCalls[at], call, steps[at]) : [],
  );
  return [...questions, ...requests, ...results];
}
