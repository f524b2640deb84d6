import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { t } from '../../core/l10n';
import { Banner, Button, Icon, IconButton } from '../shared/controls';
import { post, useHost } from '../shared/host';
import { DiffBlock, Marked } from './diff-block';
import type { CompareRequest, CompareUpdate, ComparisonView } from './protocol';
import { Rows } from './rows';
import { Steps } from './steps';

export function ComparePage(): JSX.Element | null {
  const [update, setUpdate] = useState<CompareUpdate>();
  const [refusal, setRefusal] = useState<string>();
  useHost<CompareUpdate>(setUpdate);
  if (!update) return null;
  if ('error' in update) {
    return (
      <main class="sheet">
        <Banner tone="error">{update.error}</Banner>
      </main>
    );
  }
  const { view, rows } = update;
  const send = async (request: CompareRequest): Promise<void> => setRefusal(await post<CompareRequest>(request));
  return (
    <main class="sheet compare">
      <div class="buttons">
        <h1>{t`Compare branches`}</h1>
        <span class="spacer" />
        <Button label={t`Swap sides`} icon="arrow-swap" onClick={() => send({ type: 'swap' })} />
      </div>
      <div class="two-sides compare-head">
        {view.sides.map(({ letter, branch, name, status }) => (
          <div key={letter} class={`compared-title side-${letter}`}>
            <span class="side-letter">{letter}</span>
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
          </div>
        ))}
      </div>
      {refusal && <Banner tone="error">{refusal}</Banner>}
      {view.notices.map((notice) => (
        <Banner key={notice} tone="warning">
          {notice}
        </Banner>
      ))}
      <Banner tone={view.firstDifference ? 'warning' : 'good'} icon="git-compare">
        {view.verdict}{' '}
        {view.firstDifference && (
          <button type="button" class="link" onClick={() => document.getElementById('first-difference')?.focus()}>
            {t`Go to it`}
          </button>
        )}
      </Banner>

      <h2>{t`Agent file`}</h2>
      {view.agentFile.length === 0 && <p class="muted">{t`Both ran with the same prompt, model, limits and tools.`}</p>}
      {view.agentFile.map((change, at) => (
        <DiffBlock key={at} {...change} />
      ))}

      <h2>{t`Steps`}</h2>
      <Steps
        key={view.sides.map(({ branch }) => branch).join()}
        view={view}
        open={(branch, key) => send({ type: 'open', branch, key })}
      />

      <h2>{view.sameAnswer ? t`Answers: the same words` : t`Answers`}</h2>
      <div class="two-sides">
        {view.sides.map(({ letter, author, answer }) => (
          <div key={letter} class={`compared-step compared-answer side-${letter}`}>
            <div class="muted">{answer ? author : t`No answer.`}</div>
            <div>{answer && <Marked parts={answer} />}</div>
          </div>
        ))}
      </div>

      <h2>{t`Rows that ended up different`}</h2>
      {rows ? (
        <Rows rows={rows} />
      ) : (
        <p class="state muted" role="status">
          <Icon name="loading" spin /> {t`Comparing the rows…`}
        </p>
      )}

      <h2>{t`Tokens, cost and time`}</h2>
      <Totals totals={view.totals} />
    </main>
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
