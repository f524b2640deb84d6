import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { counted, t } from '../../core/l10n';
import { DiffBlock } from '../compare/diff-block';
import { Banner, Button } from '../shared/controls';
import { post, useHost } from '../shared/host';
import { Choices } from './choices';
import type { ResampleRequest, ResampleUpdate } from './protocol';

type Send = (request: ResampleRequest) => Promise<void>;

export function ResamplePage(): JSX.Element | null {
  const [update, setUpdate] = useState<ResampleUpdate>();
  const [refusal, setRefusal] = useState<string>();
  useHost<ResampleUpdate>(setUpdate);
  if (!update) return null;
  const { view, problem } = update;
  const send: Send = async (request) => {
    setRefusal(undefined);
    setRefusal(await post<ResampleRequest>(request));
  };
  return (
    <main class="sheet resample">
      <h1>{t`Resample a decision`}</h1>
      <div>
        <blockquote>{view.question}</blockquote>
        <div class="links">
          <span class="muted">{view.moment}</span>
          <button type="button" class="link" onClick={() => send({ type: 'openStep' })}>{t`Open in the chat`}</button>
          <button
            type="button"
            class="link"
            onClick={() => send({ type: 'openAgentFile' })}
          >{t`Open the agent file`}</button>
        </div>
      </div>
      <Controls update={update} send={send} />
      {(refusal ?? problem) && <Banner tone="error">{refusal ?? problem}</Banner>}
      <div role="status">
        {!update.progress && view.verdict && (
          <Banner tone="held" icon="graph">
            {view.verdict}
          </Banner>
        )}
      </div>
      {view.rows.length > 0 && <Choices view={view} />}
      {view.rows.length > 0 && (
        <p class="muted">{t`The thin line is the range in which the true share probably lies (95%).`}</p>
      )}
      {view.cautions.map((caution) => (
        <Banner key={caution} tone="plain" icon="info">
          {caution}
        </Banner>
      ))}
      <div class="arms">
        {view.arms.map(({ title, model, facts, errors }) => (
          <div key={title} class="field">
            <h2>{title}</h2>
            <div>{model}</div>
            <div class="muted">{facts}</div>
            {errors.map((error) => (
              <Banner key={error} tone="error">
                {error}
              </Banner>
            ))}
          </div>
        ))}
      </div>
      <h2>{t`What the model reads differently today`}</h2>
      {view.unchanged && <p class="muted">{view.unchanged}</p>}
      {view.changes.map((change) => (
        <DiffBlock key={change.title} {...change} />
      ))}
    </main>
  );
}

function Controls({ update, send }: { update: ResampleUpdate; send: Send }): JSX.Element {
  const { maxTimes, replies, callCost, progress } = update;
  const [typed, setTyped] = useState<string>();
  const times = Number(typed ?? update.times);
  const isValid = Number.isInteger(times) && times >= 1 && times <= maxTimes;
  const missing = replies.reduce((sum, have) => sum + Math.max(times - have, 0), 0);
  const calls = missing || times * replies.length;
  const amount = counted(calls, 'model call');
  const price = callCost ? t`${amount}, about ${`$${(calls * callCost).toFixed(4)}`}.` : `${amount}.`;
  const ask = (): unknown => isValid && !progress && send({ type: 'ask', times, afresh: missing === 0 });
  return (
    <div class="field">
      <div class="buttons">
        <label for="times">{replies.length > 1 ? t`Times on each side` : t`Times`}</label>
        <input
          id="times"
          type="number"
          min={1}
          max={maxTimes}
          value={typed ?? update.times}
          aria-invalid={!isValid}
          disabled={progress !== undefined}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          onKeyDown={({ key }) => key === 'Enter' && ask()}
        />
        {progress ? (
          <Button label={t`Stop`} icon="debug-stop" onClick={() => send({ type: 'stop' })} />
        ) : (
          <Button
            label={isValid && missing === 0 ? t`Ask afresh` : t`Ask`}
            icon="play"
            primary
            disabled={!isValid}
            onClick={ask}
          />
        )}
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
