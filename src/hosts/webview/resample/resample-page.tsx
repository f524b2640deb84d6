import type { JSX } from 'preact';
import { counted, t } from '../../../base/l10n';
import { Banner, Button, Link } from '../shared/controls';
import { DiffBlock } from '../shared/diff-block';
import { EmptyPage, PageLayout, Section, useFirstField } from '../shared/page-layout';
import { usePage } from '../shared/use-page';
import { useRemembered } from '../shared/use-remembered';
import { Choices } from './choices';
import type { ResamplePageView, ResampleRequest } from './protocol';

type Send = (request: ResampleRequest) => Promise<void>;

export function ResamplePage(): JSX.Element {
  const { view, refusal, send, ...page } = usePage<ResamplePageView, ResampleRequest>();
  if (!view) return <EmptyPage {...page} />;
  return (
    <PageLayout
      heading={t`Resample a decision`}
      about={<Decision view={view} send={send} />}
      form={<Controls view={view} send={send} />}
      refusal={refusal ?? view.problem}
      verdict={
        !view.progress &&
        view.verdict && (
          <Banner tone="held" icon="graph">
            {view.verdict}
          </Banner>
        )
      }
      result={<Findings view={view} />}
    >
      <Section title={t`What the model reads differently today`}>
        {view.unchanged && <p class="muted">{view.unchanged}</p>}
        {view.changes.map((change) => (
          <DiffBlock key={change.title} {...change} />
        ))}
      </Section>
      <Section title={t`Model calls`}>
        <div class="sides">
          {view.sides.map(({ title, model, facts }) => (
            <div key={title} class="field">
              <h3>{title}</h3>
              <div>{model}</div>
              <div class="muted">{facts}</div>
            </div>
          ))}
        </div>
      </Section>
    </PageLayout>
  );
}

function Decision({ view, send }: { view: ResamplePageView; send: Send }): JSX.Element {
  return (
    <>
      <blockquote>{view.question}</blockquote>
      <div class="links">
        <span class="muted">{view.moment}</span>
        <Link label={t`Open in the chat`} onClick={() => send({ type: 'openStep' })} />
        <Link label={t`Open the agent file`} onClick={() => send({ type: 'openAgentFile' })} />
      </div>
    </>
  );
}

function Findings({ view }: { view: ResamplePageView }): JSX.Element {
  const { sides, rows, cautions } = view;
  return (
    <>
      {sides.flatMap(({ title, errors }) =>
        errors.map((error) => (
          <Banner key={title + error} tone="error">
            {sides.length > 1 ? `${title}: ${error}` : error}
          </Banner>
        )),
      )}
      {rows.length > 0 && <Choices view={view} />}
      <ul class="muted notes">
        {rows.length > 0 && <li>{t`The thin line is the range in which the true share probably lies (95%).`}</li>}
        {cautions.map((caution) => (
          <li key={caution}>{caution}</li>
        ))}
      </ul>
    </>
  );
}

function Controls({ view, send }: { view: ResamplePageView; send: Send }): JSX.Element {
  const { maxTimes, replies, callCost, progress } = view;
  const [typed, setTyped] = useRemembered<string>('times');
  const form = useFirstField<HTMLDivElement>();
  const times = Number(typed ?? view.times);
  const isValid = Number.isInteger(times) && times >= 1 && times <= maxTimes;
  const missing = replies.reduce((sum, have) => sum + Math.max(times - have, 0), 0);
  const calls = missing || times * replies.length;
  const amount = counted(calls, 'model call');
  const price = callCost ? t`${amount}, about ${`$${(calls * callCost).toFixed(4)}`}.` : `${amount}.`;
  const ask = (): unknown => isValid && !progress && send({ type: 'ask', times, afresh: missing === 0 });
  return (
    <div class="field" ref={form}>
      <div class="buttons">
        <label for="times">{replies.length > 1 ? t`Times on each side` : t`Times`}</label>
        <input
          id="times"
          type="number"
          min={1}
          max={maxTimes}
          value={typed ?? view.times}
          aria-invalid={!isValid}
          readOnly={progress !== undefined}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          onKeyDown={({ key }) => key === 'Enter' && ask()}
        />
        <Button
          label={isValid && missing === 0 ? t`Ask afresh` : t`Ask`}
          icon="play"
          primary
          ariaDisabled={!isValid || progress !== undefined}
          onClick={ask}
        />
        {progress && <Button label={t`Stop`} icon="debug-stop" onClick={() => send({ type: 'stop' })} />}
        {progress && <progress aria-label={t`Model calls`} max={progress.total || 1} value={progress.done} />}
        <span>
          {progress
            ? t`${progress.done} of ${progress.total}`
            : isValid
              ? price
              : t`Give a whole number from 1 to ${maxTimes}.`}
        </span>
      </div>
      <div class="muted">{t`No tool runs, and nothing enters the conversation.`}</div>
    </div>
  );
}
