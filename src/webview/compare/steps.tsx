import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { counted, t } from '../../core/l10n';
import { Icon, IconButton, toneIcons } from '../shared/controls';
import { Marked } from './diff-block';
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
    <ol class="pairs">
      {runs.flatMap(({ canFold, pairs }) => {
        const number = pairs[0]?.number ?? 0;
        if (!canFold || pairs.length < shortestFold || unfolded.includes(number)) {
          return pairs.map((pair) => <Pair key={pair.number} pair={pair} view={view} open={open} />);
        }
        return (
          <li key={number} class="fold">
            <button type="button" class="link" onClick={() => setUnfolded([...unfolded, number])}>
              {t`Show ${counted(pairs.length, 'step')} that are the same in both`}
            </button>
          </li>
        );
      })}
    </ol>
  );
}

function Pair({
  pair: { number, step, first, second, difference },
  view,
  open,
}: Props & { pair: PairView }): JSX.Element {
  const isFirst = number === view.firstDifference;
  return (
    <li
      class={`pair${difference ? ' differs' : ''}`}
      id={isFirst ? 'first-difference' : undefined}
      tabIndex={isFirst ? -1 : undefined}
    >
      <span class="pair-number muted">{step}</span>
      {difference && (
        <div class="pair-note">
          {isFirst && <span class="badge">{t`First difference`}</span>} {difference}
        </div>
      )}
      <Step step={first} side={view.sides[0]} number={step} open={open} />
      <Step step={second} side={view.sides[1]} number={step} open={open} />
    </li>
  );
}

function Step({
  step,
  side,
  number,
  open,
}: Pick<Props, 'open'> & { step?: StepView; side: SideView; number?: number }): JSX.Element {
  if (!step) return <div class={`compared-step absent side-${side.letter}`} />;
  const outcome = step.kind === 'tool' ? step.fields.find(({ aspect }) => aspect === 'outcome') : undefined;
  return (
    <div class={`compared-step side-${side.letter}`}>
      <div class="compared-title">
        <Icon name={step.isByHand ? 'edit' : icons[step.kind]} />
        <span class={`summary ${step.kind === 'tool' ? 'tool-name' : 'muted'}`} title={step.title}>
          {step.title}
        </span>
        {outcome && (
          <span class={`state ${step.tone}`}>
            <Icon name={toneIcons[step.tone ?? 'plain']} />
            <Marked parts={outcome.parts} />
          </span>
        )}
        <span class="spacer" />
        <IconButton
          icon="go-to-file"
          label={
            number
              ? t`Open step ${number} of ${side.letter} in the chat`
              : t`Open this entry of ${side.letter} in the chat`
          }
          onClick={() => open(side.branch, step.key)}
        />
      </div>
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
