import type { JSX } from 'preact';
import { t } from '../../../base/l10n';
import { localTime } from '../../../base/text';
import { ageNotice, type DataAge } from '../../../views/data/data-age';
import type { WholeChatState } from '../protocol';
import { Banner, Button, Icon, IconButton, Link } from '../shared/controls';
import { useNow } from '../shared/use-now';
import { Spending } from './context-chart';
import { ProgramBanners } from './program';
import { send, useRefusal } from './send';

/** The problems and notices above the question box. */
export function Banners({ state }: { state: WholeChatState }): JSX.Element {
  const { problems, stale, walk, live, runningBranch, databaseChanged, unapplied } = state;
  const refusal = useRefusal();
  return (
    <div class="banners">
      {refusal && problems.length === 0 && (
        <Banner tone={refusal.tone} icon={refusal.tone === 'plain' ? 'info' : undefined}>
          {refusal.text}
        </Banner>
      )}
      {problems.length > 0 && (
        <Banner tone="error">
          <strong>
            {state.isServerFault
              ? t`The database cannot be used now, so nothing can run.`
              : t`The agent file has errors, so nothing can run.`}
          </strong>
          {problems.map(({ text, line }) => (
            <div key={`${line} ${text}`}>
              <Link label={t`Line ${line}`} onClick={() => send({ type: 'openAgentFile', line })} />: {text}
            </div>
          ))}
          {state.isServerFault && <Link label={t`Try again`} onClick={() => send({ type: 'checkModel' })} />}
        </Banner>
      )}
      {state.notices.map((notice) => (
        <Banner key={notice} tone="warning">
          {notice}
        </Banner>
      ))}
      {runningBranch && (
        <Banner tone="held" icon="sync">
          {t`Another branch of this conversation is running.`}
          <div class="buttons">
            <Button label={t`Show it`} onClick={() => send({ type: 'showBranch', branch: runningBranch })} />
            <Button label={t`Stop it`} icon="debug-stop" onClick={() => send({ type: 'stop' })} />
          </div>
        </Banner>
      )}
      {state.program && <ProgramBanners program={state.program} branch={state.branch} />}
      {databaseChanged && (
        <Banner tone="plain" icon="info">
          {databaseChanged} <Link label={t`Start afresh`} onClick={() => send({ type: 'newConversation' })} />
        </Banner>
      )}
      {stale && !live && (
        <Banner tone="warning" icon="history">
          {stale.tools.length === 1
            ? t`${stale.tools.join()} has changed since this branch ran.`
            : t`${stale.tools.join(', ')} have changed since this branch ran.`}
          <div class="buttons">
            <Button
              label={t`Rerun from the first changed step`}
              icon="debug-rerun"
              primary
              onClick={() => send({ type: 'rerun', step: stale.step })}
            />
          </div>
        </Banner>
      )}
      {state.spending && <Spending spending={state.spending} turns={state.turns} />}
      {state.trusted.map(({ tool, step }) => (
        <div key={step} class="standing">
          <Icon name="unlock" />
          <span>
            {t`${tool} runs without asking in this conversation.`}{' '}
            <Link label={t`Ask me again`} onClick={() => send({ type: 'withdrawApproval', step })} />
          </span>
        </div>
      ))}
      {state.dataAge && <AgeLine age={state.dataAge} />}
      {unapplied && (
        <div class="unapplied">
          <Icon name="database" />
          <span class="summary">{unapplied}</span>
          <span class="spacer" />
          <Button label={t`Review and apply`} disabled={live !== undefined} onClick={() => send({ type: 'apply' })} />
        </div>
      )}
      {walk && (
        <div class="walk">
          <IconButton
            label={t`Previous step`}
            icon="arrow-up"
            disabled={walk.position === 1}
            onClick={() => send({ type: 'walk', by: -1 })}
          />
          <IconButton label={t`Next step`} icon="arrow-down" onClick={() => send({ type: 'walk', by: 1 })} />
          <span>{t`Step ${walk.position} of ${walk.length}`}</span>
          <Link label={t`Back to the end`} onClick={() => send({ type: 'select' })} />
        </div>
      )}
    </div>
  );
}

function AgeLine({ age }: { age: DataAge }): JSX.Element {
  const now = useNow();
  return (
    <div class="standing data-age muted">
      <Icon name={age.kind === 'copy' ? 'history' : 'pulse'} />
      <span title={age.kind === 'copy' ? localTime(age.takenAt) : undefined}>
        {ageNotice(age, now)}{' '}
        {age.kind === 'copy' && <Link label={t`Take a new copy`} onClick={() => send({ type: 'newCopy' })} />}
      </span>
    </div>
  );
}
