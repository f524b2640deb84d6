import { isObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import { type Outcome, succeeded } from '../../../core/log/calls';
import { textOf } from '../../../core/log/messages';
import { canRewind } from '../../../core/log/setup';
import { callsIn, repliesIn, type ToolStep, type Turn } from '../../../core/log/turns';
import type { Expectations, ExpectedCall } from '../case';
import { argumentsIn } from '../judge/changes';
import { mentions } from '../judge/mentions';
import { type Recording, recordedCalls } from '../recording/recording';
import { columnsOf } from '../recording/result-values';

const maxPhrases = 3;
const maxPhraseLength = 40;

type Prose = [name: string, text: string][];

/** The sentences that the model wrote as arguments, and would word differently next time. Copied text is excluded. */
export function proseIn(turns: Turn[]): Prose {
  const knownTexts: string[] = [];
  return turns.flatMap((turn) => {
    knownTexts.push(turn.event.text);
    const composed = argumentsIn([turn]).filter((each): each is Prose[number] => {
      const [, value] = each;
      const isSentence = typeof value === 'string' && value.length > maxPhraseLength && /\s/.test(value);
      return isSentence && !knownTexts.some((text) => text.includes(value));
    });
    knownTexts.push(...callsIn([turn]).flatMap(({ record }) => record?.text ?? []));
    return composed;
  });
}

/** An imported result says only whether it was an error. The outcome comes from `replays`, if they agree with that. */
function outcomeAt({ record }: ToolStep, index: number, replays: Turn[][]): Outcome | undefined {
  if (!record || record.supplied) return undefined;
  if (!record.imported) return record.outcome;
  const [first, ...rest] = replays.map((run) => callsIn(run)[index]?.record?.outcome);
  const isSure = first && rest.every((other) => other === first) && succeeded(first) === succeeded(record.outcome);
  return isSure ? first : undefined;
}

/** The calls that a case expects. Malformed calls are left out, unless the turn made no others. */
export function expectedCalls(
  turn: Turn,
  replays: Turn[][],
  prose: Prose,
): Pick<Expectations, 'calls' | 'anyOrder'> & { notes: string[] } {
  const taken = repliesIn([turn])
    .flatMap(({ calls, key }) => calls.map((step) => ({ ...step, reply: key })))
    .map((step, index) => ({ ...step, outcome: outcomeAt(step, index, replays) }))
    .filter(({ record }) => record && record.outcome !== 'cancelled');
  const meant = taken.filter(({ outcome }) => outcome !== 'unknown_tool' && outcome !== 'invalid_input');
  const kept = meant.length > 0 ? meant : taken;
  const expected = ({ call, outcome }: (typeof kept)[number]): ExpectedCall => {
    const given = Object.entries(isObject(call.input) ? call.input : {});
    const input = given.filter(([, value]) => !prose.some(([, text]) => text === value));
    return {
      tool: call.name,
      ...(input.length > 0 && { input: Object.fromEntries(input) }),
      ...(outcome && { outcome }),
    };
  };
  const unknown = kept.filter(({ record, outcome }) => record?.imported && !succeeded(record.outcome) && !outcome);
  const notes = unknown.map(
    ({ call }) =>
      t`The imported call to ${call.name} ended in an error of an unknown kind, so the case expects it to work. If it should not, add its outcome.`,
  );
  const groups = independent(kept).map((group) => group.map(expected));
  if (groups.length === 1 && kept.length > 1) return { anyOrder: true, calls: groups.flat(), notes };
  return {
    calls: groups.flatMap((group): Required<Expectations>['calls'] =>
      group.length > 1 ? [{ anyOrder: group }] : group,
    ),
    notes,
  };
}

/**
 * The calls of one reply can come in any order. So can a run of reads, and a run of writes, whose rows are checked.
 * A read that came before a write may be what allowed it, and stays before it.
 */
function independent<Step extends ToolStep & { reply: string }>(calls: Step[]): Step[][] {
  const kindOf = ({ tool, record, key }: Step): string => {
    if (tool && !canRewind(tool)) return key;
    return record?.changes || (tool?.kind === 'sql' && tool.writes) ? 'write' : 'read';
  };
  const groups: Step[][] = [];
  for (const reply of new Set(calls.map((call) => call.reply))) {
    const [last, own] = [groups.at(-1), calls.filter((call) => call.reply === reply)];
    if (last && new Set([...last, ...own].map(kindOf)).size === 1) last.push(...own);
    else groups.push(own);
  }
  return groups;
}

/** A few values that the last turn's results held, its answer repeats, and `recording` does not mask. */
export function expectedPhrases(turns: Turn[], recording: Pick<Recording, 'turns'>): string[] {
  const last = turns.slice(-1);
  const answer = textOf(repliesIn(last).at(-1)?.event.content ?? []);
  const knownTexts = recordedCalls({ turns: recording.turns.slice(-1) }).map(({ result }) => result ?? '');
  const values = callsIn(last)
    .toReversed()
    .flatMap((step) => {
      const columns = [...(columnsOf(step)?.values() ?? [])];
      return (columns[0] ?? []).flatMap((_, row) => columns.flatMap((column) => column[row] ?? []));
    });
  const phrases: string[] = [];
  for (const value of new Set(values)) {
    if (value.length > maxPhraseLength || !/[\p{L}\p{N}]/u.test(value) || /^(null|true|false)$/.test(value)) continue;
    const isFromResult = mentions(answer, value, 'whole') && !mentions(last[0]?.event.text ?? '', value, 'whole');
    if (isFromResult && knownTexts.some((text) => text.includes(value)) && phrases.push(value) === maxPhrases) break;
  }
  return phrases;
}
