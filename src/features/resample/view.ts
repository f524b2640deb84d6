import { counted, t } from '../../base/l10n';
import { joinFacts, summarize } from '../../base/text';
import { type EventTree, numberOf } from '../../core/log/event-tree';
import { turnsOf } from '../../core/log/fold';
import { textOf } from '../../core/log/messages';
import { placesIn } from '../../core/log/turns';
import { shownModelLabel } from '../../core/model-names';
import { spendingText } from '../../views/spending';
import type { SetupChange } from '../compare/setup-changes';
import { type ChoiceGroup, differClearly, type Share, shareOf } from './choices';
import type { ResamplePlan } from './plan';
import type { ResampleResult } from './report';

export interface ChoiceRow {
  label: string;
  isCode: boolean;
  /** A variant is one set of arguments, or one wording, of the choice above it. */
  isVariant: boolean;
  badges: string[];
  /** One for each side. */
  shares: (Share & { text: string; range: string })[];
}

export interface ResampleView {
  question: string;
  /** Where in the turn the decision falls. */
  moment: string;
  sides: { title: string; model: string; facts: string; errors: string[] }[];
  changes: SetupChange[];
  /** Present when there is one side. */
  unchanged?: string;
  rows: ChoiceRow[];
  verdict?: string;
  cautions: string[];
}

const maxVariants = { call: 10, answer: 4, unusable: 10 };

/** For its tab. The step has the number that the chat gives it. */
export function resampleTitle(tree: EventTree, branch: string, step: string): string {
  const number = placesIn(turnsOf(tree, branch)).filter(({ event }) => numberOf(event.id) < numberOf(step)).length + 1;
  const title = summarize(tree.title, 24);
  if (branch === tree.id) return t`Resample step ${number}: ${title}`;
  return t`Resample step ${number}, branch ${tree.branches.indexOf(branch) + 1}: ${title}`;
}

export function resampleView(plan: ResamplePlan, { sides, choices, shift, cautions }: ResampleResult): ResampleView {
  const { entries, turn } = plan.state;
  const results = entries
    .filter((entry) => entry.turn === turn?.key)
    .flatMap(({ message }) => message.content)
    .filter((block) => 'toolResult' in block);
  const verdicts = {
    clear: t`The choices shifted with today's file, by more than chance readily explains.`,
    unclear: t`The counts differ, but their ranges overlap, so this may be chance. Ask more times to tell.`,
    none: t`No shift was seen: both sides chose the same things in the same shares.`,
  };
  return {
    question: summarize(textOf(entries.find(({ source }) => source === turn?.key)?.message.content ?? []), 300),
    moment:
      results.length === 0
        ? t`The model's first decision for this question.`
        : t`The model's decision after ${counted(results.length, 'tool result')}.`,
    sides: sides.map(({ name, request: { model }, replies, failures, errors, spending }) => ({
      title: name === 'today' ? t`With today's file` : t`As recorded`,
      model:
        model.temperature === undefined || model.provider === 'script'
          ? shownModelLabel(model)
          : t`${shownModelLabel(model)} · temperature ${model.temperature}`,
      facts: joinFacts([
        counted(replies.length, 'reply', 'replies'),
        failures.length > 0 && counted(failures.length, 'failed call'),
        spendingText(spending),
      ]),
      errors: errors.map(({ message, count }) => t`${counted(count, 'call')} failed: ${message}`),
    })),
    changes: plan.changes,
    unchanged: plan.isProgram
      ? t`Only the program knows what it would send today. To try an edit to its prompt or tools, rerun this step, and resample the new one.`
      : sides.length === 1
        ? t`Today's agent file sends the very same request. Edit the prompt or a tool's description and save, to see both side by side.`
        : undefined,
    rows: choices.flatMap((group) => rowsOf(group, plan)),
    verdict: shift && verdicts[shift],
    cautions,
  };
}

function rowsOf(group: ChoiceGroup, { sides }: ResamplePlan): ChoiceRow[] {
  const { kind, tools, variants } = group;
  const isOffered = (tool: string): boolean =>
    sides.some(({ request }) => request.tools.some(({ name }) => name === tool));
  const row = (
    label: string,
    { shares, taken }: Pick<ChoiceGroup, 'shares' | 'taken'>,
    isVariant: boolean,
  ): ChoiceRow => ({
    label: summarize(label, 300),
    isCode: kind === 'call',
    isVariant,
    badges: [
      taken && isVariant === (kind !== 'answer') && t`in the conversation`,
      !isVariant && !tools.every(isOffered) && t`no such tool`,
      (kind === 'call' || !isVariant) && differClearly(shares) && t`shifted`,
    ].filter((badge) => badge !== false),
    shares: shares.map(shareView),
  });
  const labels = { call: tools.join(' + '), answer: t`Answers with no tool`, unusable: t`Gives no usable reply` };
  const rest = variants.slice(maxVariants[kind]);
  const restShares = group.shares.map(({ of }, at) => {
    const count = rest.reduce((sum, { shares }) => sum + (shares[at]?.count ?? 0), 0);
    return shareView(shareOf(count, of));
  });
  const restRow = { label: counted(rest.length, 'other variant'), isCode: false, isVariant: true, badges: [] };
  const labelOf = (detail: string): string => (kind === 'unusable' && detail === 'empty' ? t`empty` : detail);
  return [
    row(labels[kind], group, false),
    ...variants.slice(0, maxVariants[kind]).map((variant) => row(labelOf(variant.detail), variant, true)),
    ...(rest.length > 0 ? [{ ...restRow, shares: restShares }] : []),
  ];
}

function shareView(share: Share): ChoiceRow['shares'][number] {
  const [low, high] = share.interval.map((bound) => Math.round(bound * 100));
  return share.of === 0
    ? { ...share, text: '', range: '' }
    : { ...share, text: t`${share.count} of ${share.of}`, range: `${low}–${high}%` };
}
