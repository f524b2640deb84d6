import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { counted, t } from '../../../base/l10n';
import { toneIcons } from '../../../views/tone';
import { Icon, IconButton, Link } from '../shared/controls';
import { Marked } from '../shared/diff-block';
import type { ComparisonView, PairView, SideView, StepView } from './protocol';

interface Props {
  view: ComparisonView;
  open(branch: string, key: string): void;
}

const icons = { question: 'account', model: 'sparkle', tool: 'tools', note: 'info' };
const shortestFold = 3;

/** A long run of equal steps is folded, apart from the one that leads to a difference. */
export function Steps({ view, open }: Props): JSX.Element {
  const [unfolded, setUnfolded] = useState<number[]>([]);
  const runs: { canFold: boolean; pairs: PairView[] }[] = [];
  for (const [at, pair] of view.steps.entries()) {
    const canFold = !pair.difference && !view.steps[at + 1]?.difference;
    const run = runs.at(-1);
    if (run?.canFold === canFold) run.pairs.push(pair);
    else runs.push({ canFold, pairs: [pair] });
  }
  return (
    <>
      {view.onlyAuthor && <p class="muted">{t`Every reply: ${view.onlyAuthor}`}</p>}
      <ol class="pairs">
        {runs.flatMap(({ canFold, pairs }) => {
          const number = pairs[0]?.number ?? 0;
          if (!canFold || pairs.length < shortestFold || unfolded.includes(number)) {
            return pairs.map((pair) => <Pair key={pair.number} pair={pair} view={view} open={open} />);
          }
          return (
            <li key={number} class="fold">
              <Link
                label={t`Show ${counted(pairs.length, 'step')} that are the same in both`}
                onClick={() => setUnfolded([...unfolded, number])}
              />
            </li>
          );
        })}
      </ol>
    </>
  );
}

export function Letter({ letter }: Pick<SideView, 'letter'>): JSX.Element {
  return <span class={`side-letter side-${letter}`}>{letter}</span>;
}

/** A step that is the same in both is drawn once. The first difference gets only a badge: the verdict describes it. */
function Pair({ pair, view, open }: Props & { pair: PairView }): JSX.Element {
  const { number, step, first, second, difference } = pair;
  const isFirst = number === view.firstDifference;
  const [a, b] = view.sides;
  const opener = (side: SideView, own: StepView | undefined): JSX.Element | undefined =>
    own && (
      <IconButton
        icon="go-to-file"
        label={
          step ? t`Open step ${step} of ${side.letter} in the chat` : t`Open this entry of ${side.letter} in the chat`
        }
        onClick={() => open(side.branch, own.key)}
      />
    );
  const named = (own: StepView | undefined): StepView | undefined =>
    own?.kind === 'model' && view.onlyAuthor ? { ...own, title: t`Reply` } : own;
  const isOne = !difference && first?.title === second?.title;
  return (
    <li
      class={`pair${difference ? ' differs' : ''}`}
      id={isFirst ? 'first-difference' : undefined}
      tabIndex={isFirst ? -1 : undefined}
    >
      <span class="pair-number muted">{step}</span>
      {difference && (
        <div class="pair-note">{isFirst ? <span class="badge">{t`First difference`}</span> : difference}</div>
      )}
      <Step step={named(first)} letter={isOne ? undefined : 'A'}>
        {opener(a, first)}
      </Step>
      {!isOne && (
        <Step step={named(second)} letter="B">
          {opener(b, second)}
        </Step>
      )}
    </li>
  );
}

function Step({
  step,
  letter,
  children,
}: {
  step?: StepView;
  letter?: SideView['letter'];
  children: ComponentChildren;
}): JSX.Element {
  if (!step) return <div class="compared-step absent" />;
  const outcome = step.kind === 'tool' ? step.fields.find(({ aspect }) => aspect === 'outcome') : undefined;
  return (
    <div class={`compared-step ${letter ? `side-${letter}` : 'both'}`}>
      <div class="compared-title">
        {letter ? <Letter letter={letter} /> : <Icon name={step.isByHand ? 'edit' : icons[step.kind]} />}
        <span class="step-name">
          <span class={step.kind === 'tool' ? 'tool-name' : 'muted'}>{step.title}</span>
          {outcome && (
            <span class={`state ${step.tone}`}>
              <Icon name={toneIcons[step.tone ?? 'plain']} />
              <span>
                <Marked parts={outcome.parts} />
              </span>
            </span>
          )}
        </span>
        {children}
      </div>
      {step.isAnswer && <i class="muted">{t`The answer, shown above`}</i>}
      {step.fields
        .filter((field) => field !== outcome)
        .map(({ aspect, parts, differs }) => (
          <div
            key={aspect}
            class={`compared-${aspect}${differs && !parts.some(({ changed }) => changed) ? ' wholly' : ''}`}
          >
            <Marked parts={parts} />
          </div>
        ))}
    </div>
  );
}
