import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { searchPattern } from '../../../base/text-search';
import { IconButton, Link } from '../shared/controls';
import { MarkedText } from './marked-text';
import type { WholeValue } from './protocol';
import { reveal } from './reveal';
import type { CellPosition } from './table-grid';
import { send, type Tables } from './use-tables';

/** The whole value of the focused cell. */
export function ValuePane({
  tables,
  position,
  onClose,
}: {
  tables: Tables;
  position: CellPosition;
  onClose(): void;
}): JSX.Element {
  const { answer, view } = tables.answer;
  const { row, column } = position;
  const place = { answer, row, column };
  useEffect(() => {
    if (row >= 0) void send({ type: 'value', place: { answer, row, column } });
  }, [answer, row, column]);
  const value = row < 0 ? undefined : tables.value;
  const isOutdated = tables.isStale || !sameJson(value?.place, place);
  const pattern = searchPattern(view.choice.search);
  const open = (): unknown => send({ type: 'openValue', place });
  return (
    <aside class={value && isOutdated ? 'value-pane stale' : 'value-pane'} aria-label={t`Whole value`}>
      <div class="database-bar">
        <b class="summary answered">{value?.name}</b>
        <IconButton
          label={t`Copy`}
          icon="copy"
          ariaDisabled={isOutdated}
          onClick={() => send({ type: 'copyValue', place })}
        />
        <IconButton label={t`Open in an editor`} icon="go-to-file" ariaDisabled={isOutdated} onClick={open} />
        <IconButton label={t`Close`} icon="close" onClick={onClose} />
      </div>
      <div class="value-versions answered" key={`${value?.place.row} ${value?.name}`}>
        {value?.before && <Version value={value.before} kind="old" pattern={pattern} onOpen={open} />}
        {value && <Version value={value.now} kind={value.before && 'new'} pattern={pattern} onOpen={open} />}
        {row < 0 && <p class="muted">{t`Select a cell.`}</p>}
      </div>
    </aside>
  );
}

interface VersionProps {
  value: WholeValue;
  /** Absent when the step left the value as it was. */
  kind: 'old' | 'new' | undefined;
  pattern: RegExp | undefined;
  onOpen(): unknown;
}

/** Each version scrolls by itself, so that the difference is in sight in both. */
function Version({ value: { facts, parts, isCut }, kind, pattern, onOpen }: VersionProps): JSX.Element {
  const text = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    const box = text.current;
    reveal(box, box?.querySelector('.difference') ?? box?.querySelector('.match'), true);
  }, [facts, pattern?.source]);
  return (
    <>
      <div class="value-facts muted">
        {kind ? `${kind === 'old' ? t`Before` : t`After`}: ${facts}` : facts}
        {isCut && <Link label={t`Read the rest in an editor`} onClick={onOpen} />}
      </div>
      {parts && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable from the keyboard
        <pre class={kind} tabIndex={0} ref={text}>
          <MarkedText parts={parts} pattern={pattern} />
        </pre>
      )}
    </>
  );
}
