import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { t } from '../../core/l10n';
import type { CellView, ValueView } from '../protocol';

/** A cell of a table. Of a long value it has what differs, and the rest on request. */
export function Cell({ cell }: { cell: CellView }): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  const { before } = cell;
  const isCut = (cell.whole ?? before?.whole) !== undefined;
  const isLong = isCut || `${before?.text}${cell.text}`.length > 40;
  // The text "1" beside the number 1, or "a " beside "a", would look like no change.
  const looksAlike = before !== undefined && (before.text ?? 'NULL').trim() === (cell.text ?? 'NULL').trim();
  const show = (value: ValueView): JSX.Element => (
    <Value value={value} isWhole={isWhole} isQuoted={looksAlike || cell.differs} />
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

function Value({ value, isWhole, isQuoted }: { value: ValueView; isWhole: boolean; isQuoted?: boolean }): JSX.Element {
  const { text, parts, whole, isAmbiguous } = value;
  if (text === null) return <i class="muted">NULL</i>;
  if (isWhole && whole !== undefined) return <span>{whole}</span>;
  if (parts)
    return <span>{parts.map((part, at) => (part.changed ? <mark key={at}>{part.text}</mark> : part.text))}</span>;
  return <span>{isQuoted && isAmbiguous && text.length <= 60 ? JSON.stringify(text) : text}</span>;
}
