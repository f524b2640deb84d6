import type { JSX } from 'preact';
import { t } from '../../../base/l10n';
import { Banner, IconButton, Link } from '../shared/controls';
import { DiffBlock, Marked } from '../shared/diff-block';
import { Busy, EmptyPage, PageLayout, Section } from '../shared/page-layout';
import { usePage } from '../shared/use-page';
import type { CompareRequest, CompareView, ComparisonView, SideView } from './protocol';
import { Rows } from './rows';
import { Letter, Steps } from './steps';

type Send = (request: CompareRequest) => unknown;

export function ComparePage(): JSX.Element {
  const { view, refusal, send, ...page } = usePage<CompareView, CompareRequest>();
  if (!view) return <EmptyPage {...page} />;
  return (
    <PageLayout
      isWide
      heading={t`Compare branches`}
      about={<Sides view={view} send={send} />}
      refusal={refusal}
      verdict={<Verdict view={view} />}
      result={<Answers view={view} />}
    >
      <Section title={t`Rows that ended up different`}>
        {view.rows ? <Rows rows={view.rows} /> : <Busy>{t`Comparing the rows…`}</Busy>}
      </Section>
      <Section title={view.isProgram ? t`What the program told its model` : t`Agent file`}>
        {view.agentFile.length === 0 && (
          <p class="muted">
            {view.isProgram
              ? t`Both sent the same prompt and tool descriptions to the same model.`
              : t`Both ran with the same prompt, model, limits and tools.`}
          </p>
        )}
        {view.agentFile.map((change, at) => (
          <DiffBlock key={at} {...change} />
        ))}
      </Section>
      <Section title={t`Steps`}>
        <Steps
          key={view.sides.map(({ branch }) => branch).join()}
          view={view}
          open={(branch, key) => send({ type: 'open', branch, key })}
        />
      </Section>
      <Section title={t`Tokens, cost and time`}>
        <Totals totals={view.totals} />
      </Section>
    </PageLayout>
  );
}

function Sides({ view, send }: { view: CompareView; send: Send }): JSX.Element {
  return (
    <div class="two-sides">
      {view.sides.map(({ letter, branch, name, status }) => (
        <div key={letter} class="compared-title">
          <Letter letter={letter} />
          <button
            type="button"
            class="link summary"
            title={t`Open ${branch} in the chat`}
            onClick={() => send({ type: 'open', branch })}
          >
            {name}
          </button>
          <span class="muted side-status">{status}</span>
          <span class="spacer" />
          <IconButton
            icon="git-branch"
            label={t`Choose another branch as ${letter}`}
            onClick={() => send({ type: 'replace', letter })}
          />
          {letter === 'A' && (
            <IconButton icon="arrow-swap" label={t`Swap sides`} onClick={() => send({ type: 'swap' })} />
          )}
        </div>
      ))}
    </div>
  );
}

function Verdict({ view: { verdict, firstDifference, notices } }: { view: CompareView }): JSX.Element {
  return (
    <div class="stack">
      <Banner tone={firstDifference ? 'warning' : 'good'} icon="git-compare">
        {verdict}{' '}
        {firstDifference && (
          <Link label={t`Go to it`} onClick={() => document.getElementById('first-difference')?.focus()} />
        )}
      </Banner>
      {notices.map((notice) => (
        <Banner key={notice} tone="plain" icon="info">
          {notice}
        </Banner>
      ))}
    </div>
  );
}

function Answers({ view: { sides, sameAnswer } }: { view: CompareView }): JSX.Element {
  const authors = [...new Set(sides.flatMap(({ author }) => author ?? []))];
  const card = ({ letter, answer }: SideView, title: JSX.Element | string): JSX.Element => (
    <div key={letter} class={`compared-step compared-answer ${sameAnswer ? 'both' : `side-${letter}`}`}>
      <div class="compared-title muted">{title}</div>
      <div>{answer && <Marked parts={answer} />}</div>
    </div>
  );
  const titleOf = ({ letter, answer, author }: SideView): JSX.Element => (
    <>
      <Letter letter={letter} />
      {answer ? [t`The answer`, ...(authors.length > 1 ? [author] : [])].join(' · ') : t`No answer.`}
    </>
  );
  return (
    <div class="two-sides">
      {sameAnswer
        ? card(sides[0], [t`The same answer in both`, ...(authors.length > 1 ? authors : [])].join(' · '))
        : sides.map((side) => card(side, titleOf(side)))}
    </div>
  );
}

function Totals({ totals }: Pick<ComparisonView, 'totals'>): JSX.Element {
  return (
    <table class="totals">
      <thead>
        <tr>
          {[t`Whole branch`, 'A', 'B', t`From A to B`].map((label) => (
            <th scope="col" key={label}>
              {label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {totals.map(({ label, first, second, change }) => (
          <tr key={label}>
            <th scope="row">{label}</th>
            <td>{first}</td>
            <td>{second}</td>
            <td>{change}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
