import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { t } from '../../../base/l10n';
import type { CellView, ValueView } from '../protocol';

/** A cell of a table. A long value shows the part that differs, and the rest on request. */
export function Cell({ cell }: { cell: CellView }): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  const { before } = cell;
  const isCut = (cell.whole ?? before?.whole) !== undefined;
  const isLong = isCut || `${before?.text}${cell.text}`.length > 40;
  const show = (value: ValueView): JSX.Element => (
    <Value value={value} isWhole={isWhole} isQuoted={looksUnchanged(cell) || cell.differs} />
  );
  return (
    <td
      class={`${isLong ? 'long' : ''} ${cell.differs && !cell.parts ? 'differs' : ''} ${isWhole || before ? 'wraps' : ''}`}
    >
      {before ? (
        <>
          <del>{show(before)}</del>
          <ins>{show(cell)}</ins>
        </>
      ) : (
        show(cell)
      )}
      {isCut && (
        <button type="button" class="link" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? t`Show less` : t`Show all`}
        </button>
      )}
    </td>
  );
}

/** Whether the old and new values look alike without quotes, such as "a " and "a", or the text "NULL" and NULL. */
export function looksUnchanged({ text, before }: CellView): boolean {
  return before !== undefined && (before.text ?? 'NULL').trim() === (text ?? 'NULL').trim();
}

function Value({ value, isWhole, isQuoted }: { value: ValueView; isWhole: boolean; isQuoted?: boolean }): JSX.Element {
  const { text, parts, whole, isAmbiguous, type } = value;
  if (text === null) return <i class="muted">NULL</i>;
  if (parts && !(isWhole && whole !== undefined))
    return <span>{parts.map((part, at) => (part.changed ? <mark key={at}>{part.text}</mark> : part.text))}</span>;
  const short = isQuoted && isAmbiguous && text.length <= 60 ? JSON.stringify(text) : text;
  return (
    <span>
      {(isWhole && whole) || short}
      <TypeName type={type} />
    </span>
  );
}

export function TypeName({ type }: Pick<ValueView, 'type'>): JSX.Element | null {
  return type ? <small class="type-name"> {type}</small> : null;
}
