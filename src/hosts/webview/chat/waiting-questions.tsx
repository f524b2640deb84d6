import type { JSX } from 'preact';
import { t } from '../../../base/l10n';
import type { DraftView } from '../protocol';
import { Icon, Link } from '../shared/controls';
import { send } from './send';

/** The questions that were asked while a turn ran or was held. */
export function WaitingQuestions({ draft, isHeld }: { draft: DraftView; isHeld: boolean }): JSX.Element | null {
  if (draft.waiting.length === 0) return null;
  const act = (type: 'sendNow' | 'takeBack', question: string) => () => send({ type, draft: draft.id, question });
  return (
    <ol class="waiting" aria-label={t`Waiting questions`}>
      {draft.waiting.map(({ id, text }, index) => (
        <li key={id}>
          <Icon name="watch" />
          <span class="summary" title={text}>
            {text}
          </span>
          <span class="links">
            <span class="muted">{t`Waits for the answer`}</span>
            {isHeld && index === 0 && (
              <Link label={t`Send now`} title={t`Stop the held turn, and ask this`} onClick={act('sendNow', id)} />
            )}
            <Link label={t`Take back`} title={t`Put it back in the question box`} onClick={act('takeBack', id)} />
          </span>
        </li>
      ))}
    </ol>
  );
}
