import { formatNumber, t } from '../../base/l10n';
import { formatDuration, summarize } from '../../base/text';
import { type DiffPart, markDifferences } from '../../base/text-diff';
import { conversationOf } from '../../core/log/event-tree';
import { excerpts } from '../../core/ports/data-difference';
import { changeLines, changesView } from '../../data/display/row-changes';
import { statusLabels } from '../../views/labels';
import type { Tone } from '../../views/tone';
import type { Comparison, Side } from './comparison';
import type { SetupChange } from './setup-changes';
import type { Aspect, Step, StepPair } from './steps';

export interface StepView {
  id: string;
  key: string;
  kind: Step['kind'];
  title: string;
  tone?: Tone;
  isByHand: boolean;
  /** Its words are its side's answer, and are not repeated among its fields. */
  isAnswer: boolean;
  fields: { aspect: Aspect; parts: DiffPart[]; differs: boolean }[];
}

export interface PairView {
  /** From 1. */
  number: number;
  /** As the chat counts steps, for as long as the branches agree. A note, such as a failure, is none. */
  step?: number;
  first?: StepView;
  second?: StepView;
  /** Absent when the two are the same. */
  difference?: string;
}

export interface SideView {
  letter: 'A' | 'B';
  branch: string;
  name: string;
  status: string;
  author?: string;
  answer?: DiffPart[];
}

export interface ComparisonView {
  sides: [SideView, SideView];
  verdict: string;
  firstDifference?: number;
  sameAnswer: boolean;
  /** Who made the replies, if they all have one author. */
  onlyAuthor?: string;
  agentFile: SetupChange[];
  /** What `agentFile` lists then came from the program's requests. */
  isProgram?: boolean;
  steps: PairView[];
  totals: { label: string; first: string; second: string; change: string }[];
  notices: string[];
}

const maxTextLength = 1200;
const maxSameTextLength = 240;
const maxAnswerLength = 20_000;
const maxMarkedPairs = 50;
const maxRowLines = 5;
const shownAspects: Aspect[] = ['question', 'text', 'calls', 'arguments', 'outcome', 'result', 'set', 'rows'];

export function comparisonView(comparison: Comparison): ComparisonView {
  const { first, second, agentFile, firstDifference, notices } = comparison;
  let marked = 0;
  let counted = 0;
  const answerOf = (side: 'first' | 'second'): Step | undefined => {
    const last = comparison.steps.findLast((pair) => pair[side]?.kind === 'model')?.[side];
    return last?.fields.text === comparison[side].answer ? last : undefined;
  };
  const answerSteps = [answerOf('first'), answerOf('second')];
  const steps = comparison.steps.map((pair, at) => ({
    ...pairView(pair, at + 1, !pair.isSame && marked++ < maxMarkedPairs, answerSteps),
    step: [pair.first, pair.second].some(isStep) ? ++counted : undefined,
  }));
  const stepsBefore = (index: number): number => steps.slice(0, index).filter(({ step }) => step).length;
  const answers = markDifferences(...excerpts(first.answer ?? '', second.answer ?? '', maxAnswerLength));
  const isOneConversation = conversationOf(first.branch) === conversationOf(second.branch);
  const sideView = (side: Side, letter: SideView['letter'], answer: DiffPart[]): SideView => ({
    letter,
    branch: side.branch,
    name: isOneConversation ? t`Branch ${side.number}` : t`${summarize(side.title, 60)}, branch ${side.number}`,
    status: side.status ? statusLabels[side.status] : t`Not finished`,
    author: side.madeBy,
    answer: side.answer === null ? undefined : answer,
  });
  const replies = steps.flatMap((pair) => [pair.first, pair.second]).filter((step) => step?.kind === 'model');
  const authors = [...new Set(replies.map((step) => step?.title))];
  const firstDiffering = steps[firstDifference ?? -1];
  return {
    sides: [sideView(first, 'A', answers[0]), sideView(second, 'B', answers[1])],
    verdict: firstDiffering
      ? firstDiffering.step
        ? t`The first difference is at step ${firstDiffering.step}. ${firstDiffering.difference ?? ''}`
        : t`The first difference is after step ${stepsBefore(firstDiffering.number)}. ${firstDiffering.difference ?? ''}`
      : t`Both branches took the same steps, with the same results.`,
    firstDifference: firstDiffering?.number,
    sameAnswer: first.answer !== null && first.answer === second.answer,
    onlyAuthor: authors.length === 1 ? authors[0] : undefined,
    ...([first, second].some(({ setup }) => setup?.tools.some(({ kind }) => kind === 'program')) && {
      isProgram: true,
    }),
    agentFile: agentFile.map(({ from, ...change }) => ({
      ...change,
      title:
        from === undefined
          ? t`${change.title} (at the end)`
          : from > 0
            ? t`${change.title} (from step ${stepsBefore(from) + 1})`
            : change.title,
    })),
    steps,
    totals: totalsOf(first, second),
    notices,
  };
}

function isStep(step: Step | undefined): boolean {
  return step !== undefined && (step.kind !== 'note' || step.tone === 'held');
}

function areArgumentsShown({ first, second }: StepPair): boolean {
  return [first, second].every((step) => !step || step.isOnlyCall);
}

/** How many rows a step changed, and the values of those that the other side did not change alike. */
function rowsText(step: Step | undefined, other: Step | undefined): string {
  const linesOf = (of: Step | undefined): string[] =>
    changeLines(changesView(of?.record?.changes)).map(({ text }) => text);
  const shared = new Set(linesOf(other));
  const own = linesOf(step).filter((line) => !shared.has(line));
  return [step?.fields.rows ?? '', ...own.slice(0, maxRowLines), ...(own.length > maxRowLines ? ['…'] : [])].join('\n');
}

function differenceOf(pair: StepPair): string | undefined {
  const { first, second, differences } = pair;
  if (!first || !second) return first ? unpairedStepText(first, 'A') : second && unpairedStepText(second, 'B');
  const sentences: Record<Aspect, string> = {
    question: t`The questions differ.`,
    calls:
      first.outline === second.outline ? t`The replies ask for other arguments.` : t`The replies choose differently.`,
    text: t`The words differ.`,
    tool: t`The tools differ.`,
    arguments: t`The arguments differ.`,
    outcome: t`The outcomes differ.`,
    result: t`The tool's results differ.`,
    set: t`The tool set other context values.`,
    rows: t`The tool changed other rows.`,
  };
  // The reply before a call already reports that its arguments differ.
  const aspect = differences.find((each) => each !== 'arguments' || !areArgumentsShown(pair)) ?? differences[0];
  return aspect && sentences[aspect];
}

function unpairedStepText({ kind, asksFor = [] }: Step, letter: string): string {
  if (kind === 'question') return t`Only ${letter} has this question.`;
  if (kind === 'tool') return t`Only ${letter} makes this call.`;
  const tools = summarize([...new Set(asksFor)].join(', '), 100);
  return tools ? t`Only ${letter} asks for ${tools} here.` : t`Only ${letter} has this step.`;
}

function pairView(pair: StepPair, number: number, isMarked: boolean, answerSteps: (Step | undefined)[]): PairView {
  const { first, second, differences } = pair;
  const textOf = (aspect: Aspect, step: Step | undefined, other: Step | undefined): string =>
    aspect === 'rows' && isMarked && differences.includes(aspect)
      ? rowsText(step, other)
      : (step?.fields[aspect] ?? '');
  const fields = shownAspects
    .filter((aspect) => aspect !== 'arguments' || !areArgumentsShown(pair))
    .map((aspect) => {
      const differs = differences.includes(aspect);
      const [one, other] = [textOf(aspect, first ?? second, second), textOf(aspect, second ?? first, first)];
      const texts = excerpts(one, other, pair.isSame ? maxSameTextLength : maxTextLength);
      return {
        aspect,
        differs,
        sides: differs && isMarked ? markDifferences(...texts) : texts.map((text) => [{ text }]),
      };
    });
  // A step that is the same in both is drawn once, so its text is left out only if it is the answer of both.
  const isAnswer = (step: Step, side: 0 | 1): boolean =>
    pair.isSame ? first === answerSteps[0] && second === answerSteps[1] : step === answerSteps[side];
  const stepView = (step: Step, side: 0 | 1): StepView => ({
    id: step.id,
    key: step.key,
    kind: step.kind,
    title: summarize(step.title, 100),
    tone: step.tone,
    isByHand: step.author !== undefined,
    isAnswer: isAnswer(step, side),
    fields: fields
      .filter(({ aspect }) => aspect !== 'text' || !isAnswer(step, side))
      .filter(({ aspect }) => step.fields[aspect] && step.fields[aspect] !== step.title)
      .map(({ aspect, differs, sides }) => ({ aspect, differs, parts: sides[side] ?? [] })),
  });
  return {
    number,
    first: first && stepView(first, 0),
    second: second && stepView(second, 1),
    difference: differenceOf(pair),
  };
}

function totalsOf(first: Side, second: Side): ComparisonView['totals'] {
  const line = (
    label: string,
    amountOf: (side: Side) => number | null,
    format: (amount: number) => string,
    canBeEstimate = false,
  ): ComparisonView['totals'][number] => {
    const text = (side: Side): string => {
      const amount = amountOf(side);
      if (amount === null) return t`unknown`;
      return `${canBeEstimate && side.spending.isEstimate && amount > 0 ? '~' : ''}${format(amount)}`;
    };
    const [one, other] = [amountOf(first), amountOf(second)];
    const gap = one === null || other === null ? 0 : other - one;
    const size = format(Math.abs(gap));
    return {
      label,
      first: text(first),
      second: text(second),
      change: size === format(0) ? '' : `${gap > 0 ? '+' : '−'}${size}`,
    };
  };
  const tokens =
    (kind: 'read' | 'written') =>
    ({ spending }: Side) =>
      spending.cost === null && spending.read + spending.written === 0 ? null : spending[kind];
  return [
    line(t`Model calls`, (side) => side.modelCalls, formatNumber),
    line(t`Tool calls`, (side) => side.toolCalls, formatNumber),
    line(t`Tokens in`, tokens('read'), formatNumber, true),
    line(t`Tokens out`, tokens('written'), formatNumber, true),
    line(
      t`Cost`,
      (side) => side.spending.cost,
      (cost) => `$${cost.toFixed(4)}`,
      true,
    ),
    line(t`Time in the model`, (side) => side.modelMs, formatDuration),
    line(t`Time in tools`, (side) => side.toolMs, formatDuration),
  ];
}
