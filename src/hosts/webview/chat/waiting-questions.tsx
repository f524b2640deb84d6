import type { JSX } from 'preact';
import { t } from '../../../base/l10n';
import type { DraftView } from '../protocol';
import { Icon } from '../shared/controls';
import { send } from './send';

/** The questions that were asked while a turn ran or was held. */
export function WaitingQuestions({ draft, isHeld }: { draft: DraftView; isHeld: boolean }): JSX.Element | null {
  if (draft.waiting.length === 0) return null;
  return (
    <ol class="waiting" aria-label={t`Waiting questions`}>
      {draft.waiting.map(({ id, text }, index) => {
        const link = (type: 'sendNow' | 'takeBack', label: string, title: string): JSX.Element => (
          <button
            type="button"
            class="link"
            title={title}
            onClick={() => send({ type, draft: draft.id, question: id })}
          >
            {label}
          </button>
        );
        return (
          <li key={id}>
            <Icon name="watch" />
            <span class="summary" title={text}>
              {text}
            </span>
            <span class="links">
              <span class="muted">{t`Waits for the answer`}</span>
              {isHeld && index === 0 && link('sendNow', t`Send now`, t`Stop the held turn, and ask this`)}
              {link('takeBack', t`Take back`, t`Put it back in the question box`)}
            </span>
          </li>
        );
      })}
    </ol>
  );
}
