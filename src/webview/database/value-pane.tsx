import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { sameJson } from '../../core/json';
import { t } from '../../core/l10n';
import { searchPattern } from '../../core/letters';
import { Action } from './bars';
import { MarkedText } from './marked-text';
import type { WholeValue } from './protocol';
import { reveal } from './reveal';
import type { Spot } from './table-grid';
import { send, type Tables } from './use-tables';

/** The whole value of the cell that has the keyboard. */
export function ValuePane({ tables, spot, onClose }: { tables: Tables; spot: Spot; onClose(): void }): JSX.Element {
  const { answer, view } = tables.answer;
  const { row, column } = spot;
  const place = { answer, row, column };
  useEffect(() => {
    if (row >= 0) void send({ type: 'value', place: { answer, row, column } });
  }, [answer, row, column]);
  const value = row < 0 ? undefined : tables.value;
  const text = useRef<HTMLDivElement>(null);
  const shownCell = `${value?.place.row} ${value?.name} ${value?.before?.facts} ${value?.now.facts}`;
  useLayoutEffect(() => {
    text.current?.scrollTo({ top: 0 });
    reveal(text.current, text.current?.querySelector('.match') ?? text.current?.querySelector('.difference'), true);
  }, [shownCell]);
  const isOff = tables.isStale || !sameJson(value?.place, place);
  const pattern = searchPattern(view.choice.search);
  const open = (): unknown => send({ type: 'openValue', place });
  const version = ({ facts, parts, isCut }: WholeValue, label: string | undefined, kind = ''): JSX.Element => (
    <>
      <div class="muted">{label ? `${label}: ${facts}` : facts}</div>
      {parts && (
        <pre class={kind}>
          <MarkedText parts={parts} pattern={pattern} />
        </pre>
      )}
      {isCut && <button type="button" class="link" onClick={open}>{t`Read the rest in an editor`}</button>}
    </>
  );
  return (
    <aside class={value && isOff ? 'value-pane stale' : 'value-pane'} aria-label={t`Whole value`}>
      <div class="database-bar">
        <b class="summary answered">{value?.name}</b>
        <Action label={t`Copy`} icon="copy" isOff={isOff} onClick={() => send({ type: 'copyValue', place })} />
        <Action label={t`Open in an editor`} icon="go-to-file" isOff={isOff} onClick={open} />
        <Action label={t`Close`} icon="close" onClick={onClose} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable from the keyboard */}
      <div class="value-text answered" tabIndex={0} ref={text}>
        {value?.before && version(value.before, t`Before`, 'old')}
        {value ? (
          version(value.now, value.before && t`After`, value.before && 'new')
        ) : (
          <p class="muted">{t`Select a cell.`}</p>
        )}
      </div>
    </aside>
  );
}
