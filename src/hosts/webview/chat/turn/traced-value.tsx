import type { JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { t } from '../../../../base/l10n';
import type { ChatCall } from '../../protocol';
import { Link } from '../../shared/controls';
import { Grid } from '../../shared/grid';
import { moveKeyboard } from '../keyboard';
import { send } from '../send';
import { RevealContext, type Trace } from '../use-chat';

/** Where a value of an answer came from: its cell, else its place in the result, else the call's arguments. */
export function TracedValue({ call, trace }: { call: ChatCall; trace: Trace }): JSX.Element {
  const reveal = useContext(RevealContext);
  const goBack = (): void => {
    reveal(undefined);
    void send({ type: 'select' });
    moveKeyboard(() => trace.from);
    trace.from.scrollIntoView({ block: 'nearest' });
  };
  const { cell, span } = trace.source;
  const text = call.result?.text ?? '';
  return (
    <section
      class="card-body traced"
      aria-label={trace.title}
      tabIndex={-1}
      onKeyDown={(event) => event.key === 'Escape' && goBack()}
    >
      <div class="links">
        <span class="field-label">{trace.title}</span>
        <span class="spacer" />
        <Link label={t`Back to the answer`} onClick={goBack} />
      </div>
      {cell && call.rows ? (
        <Grid grid={call.rows} marked={cell} />
      ) : span ? (
        <pre>
          {text.slice(0, span.start)}
          <mark>{text.slice(span.start, span.end)}</mark>
          {text.slice(span.end)}
        </pre>
      ) : (
        <pre>{call.input}</pre>
      )}
    </section>
  );
}
