import type { Listing, RowQuery } from '../../../core/ports/table-reader';
import type { Session } from '../connection/session';
import { type RowParts, readParts } from './row-parts';
import type { PlacedChange, Selection } from './selection';

/** How far beyond the page rows are counted on the user's server. A search has to read many rows to find one. */
export const countedAhead = { all: 10_000, searched: 1000 };
const liveCountMs = 30_000;

/** What has been found out about one selection of one state. It saves each further page a pass over the table. */
export interface Known {
  placed?: PlacedChange[];
  count?: { rows: number; isPartial: boolean; until: number };
}

export interface RowsRequest {
  session: Session;
  selection: Selection;
  query: RowQuery;
  isLive: boolean;
  known: Known;
}

export type FoundRows = Omit<Listing, 'rows'> & { rows: (RowParts | { change: number })[] };

export async function listRows(request: RowsRequest): Promise<FoundRows> {
  const { session, selection, query, known } = request;
  const { changes, changesOnly = false, at, pageSize } = query;
  known.placed ??= changes?.rows.length ? await selection.place(session, changes, changesOnly) : [];
  const { placed } = known;
  const extra = placed.filter(({ isInTable }) => !isInTable);
  const wanted = 'row' in at ? at.row : (placed.at(at.change)?.place ?? 0);
  const count = changesOnly
    ? { rows: 0, isPartial: false, isKept: false }
    : await countRows(request, wanted + pageSize);
  const total = count.rows + extra.length;
  const offset = Math.floor(Math.max(Math.min(wanted, total - 1), 0) / pageSize) * pageSize;

  const onPage = placed.filter(({ place }) => place >= offset && place < offset + pageSize);
  const skipped = offset - extra.filter(({ place }) => place < offset).length;
  const rows: FoundRows['rows'] = changesOnly
    ? []
    : await readParts(session, selection, [skipped, pageSize], query.search.length);
  for (const { change, place, isInTable } of onPage) rows.splice(place - offset, Number(isInTable), { change });
  rows.splice(pageSize);

  // Other programs go on writing to the user's server, and the page has just shown that the count is out of date.
  const isOutdated = request.isLive && rows.length !== Math.min(pageSize, total - offset);
  if (isOutdated && count.isKept) {
    known.count = undefined;
    return listRows(request);
  }
  return {
    columns: selection.relation.columns.map(({ name }) => name),
    rows,
    offset,
    total,
    ...(count.isPartial && { hasMore: true }),
    changes: {
      total: placed.length,
      deleted: placed.filter(({ change }) => !changes?.rows[change]?.after).length,
      before: placed.filter(({ place }) => place < offset).length,
    },
  };
}

/** On the user's server, only as far as it takes to know that there are rows beyond `needed`. */
async function countRows(
  { session, selection, query, isLive, known }: RowsRequest,
  needed: number,
): Promise<{ rows: number; isPartial: boolean; isKept?: boolean }> {
  const { count } = known;
  if (count && Date.now() < count.until && (!count.isPartial || needed < count.rows)) return { ...count, isKept: true };
  const ahead = query.search ? countedAhead.searched : countedAhead.all;
  const most = isLive ? (Math.floor(needed / ahead) + 1) * ahead : undefined;
  const found = await selection.count(session, most && most + 1);
  const rows = Math.min(found, most ?? found);
  known.count = { rows, isPartial: rows < found, until: isLive ? Date.now() + liveCountMs : Number.POSITIVE_INFINITY };
  return known.count;
}
