import type { JSX } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import { t } from '../../../../base/l10n';
import { toneIcons } from '../../../../views/tone';
import type { FactsView, MarkView } from '../../protocol';
import { Icon } from '../../shared/controls';
import { moveKeyboard, placeNamed } from '../keyboard';
import { send } from '../send';
import { RevealContext, type Trace } from '../use-chat';
import { renderMarked } from './marked-markdown';

/** Selects a call, here and in every other view. */
function useGoToCall(): (key: string, trace?: Trace) => void {
  const reveal = useContext(RevealContext);
  return (key, trace) => {
    reveal({ key, trace });
    if (trace) moveKeyboard(() => placeNamed(key)?.querySelector('.traced'));
    void send({ type: 'select', key, keep: trace?.from.closest<HTMLElement>('[data-key]')?.dataset.key });
  };
}

/** A reply's text, in which each value leads to where it came from. */
export function MarkedText({ text, marks }: { text: string; marks: MarkView[] }): JSX.Element {
  // A reply's marks never change, but each update of its turn brings a new array, so only the length is compared.
  const html = useMemo(() => renderMarked(text, marks), [text, marks.length]);
  const goToCall = useGoToCall();
  const follow = (event: Event): void => {
    const from = event.target instanceof Element ? event.target.closest<HTMLElement>('[data-mark]') : null;
    const mark = marks[Number(from?.dataset.mark)];
    if (!from || !mark?.source) return;
    event.preventDefault();
    goToCall(mark.source.key, { source: mark.source, title: mark.title, from });
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it listens for the buttons within it
    <div
      class="markdown"
      onClick={follow}
      onKeyDown={(event) => (event.key === 'Enter' || event.key === ' ') && follow(event)}
      dangerouslySetInnerHTML={{ __html: html }}
    />
  );
}

/** What really happened in the turn, whatever the answer says. */
export function TurnFacts({ facts: { summary, calls, notFound } }: { facts: FactsView }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const goToCall = useGoToCall();
  const lead =
    calls.length > 0 ? (
      summary
    ) : (
      <span class="no-tool">
        <Icon name="warning" /> {summary}
      </span>
    );
  if (calls.length === 0 && !notFound) return <div class="happened">{lead}</div>;
  return (
    <details class="happened" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {lead}
        {notFound && ` · ${notFound.summary}`}
      </summary>
      {isOpen && (
        <ul>
          {calls.map(({ key, tool, state: { text, tone } }) => (
            <li key={key} class={`state ${tone}`}>
              <Icon name={toneIcons[tone]} />
              <button type="button" class="link tool-name" onClick={() => goToCall(key)}>
                {tool}
              </button>
              {text}
            </li>
          ))}
          {notFound && (
            <li>
              <div>{notFound.list}</div>
              {t`This is plain matching: a sum or a translation can be right and still not be found.`}
            </li>
          )}
        </ul>
      )}
    </details>
  );
}
