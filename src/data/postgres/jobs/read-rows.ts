import type { Rows } from '../../../core/log/rows';
import type { SqlJob } from '../../../core/ports/engine';
import type { OpenState } from '../branch/states';
import type { Request } from '../connection/exchange';
import type { Session } from '../connection/session';
import { cellOf } from '../values';

export interface Read {
  /** Absent when the statement has no result columns. */
  rows?: Rows;
  /** Absent when the statement was left before its end. */
  tag?: string;
}

export interface ReadOptions extends Pick<SqlJob, 'maxRows' | 'maxBytes' | 'isFromModel'> {
  /** The statement runs to its end in one go, so that its tag counts all its rows. */
  isWhole?: boolean;
  /** Given for a job's last statement. */
  finish?: OpenState['finish'];
}

const [firstPage, largestPage] = [128, 8192];
/** To save a round trip, a tool's own SQL is asked for this many rows at once. A model's can select far too much. */
const mostAtOnce = 10_000;

/** Runs a statement through a cursor. Rows past the limits are not asked for, or are dropped as they arrive. */
export async function readRows(session: Session, request: Request, options: ReadOptions): Promise<Read> {
  const { maxRows, maxBytes, isWhole, isFromModel, finish } = options;
  const rows: Rows = { columns: [], rows: [], more: false };
  let bytes = 0;
  const onRow: Request['onRow'] = (texts, fields) => {
    rows.more ||= rows.rows.length >= maxRows || bytes > maxBytes;
    if (rows.more) return;
    const row = fields.map(({ type }, at) => cellOf(texts[at] ?? null, type));
    rows.rows.push(row);
    bytes += Buffer.byteLength(JSON.stringify(row));
  };
  const nextPage = (): number =>
    Math.min(maxRows + 1 - rows.rows.length, Math.max(rows.rows.length, firstPage), largestPage);
  const first = { ...request, onRow, limit: isWhole ? undefined : nextPage() };
  const isAtOnce = finish && maxRows <= (isFromModel ? firstPage : mostAtOnce);
  let [reply] = await (isAtOnce ? finish({ ...first, limit: maxRows + 1 }) : session.exchange([first]));
  rows.columns = reply?.fields.map(({ name }) => name) ?? [];
  while (reply?.tag === undefined && !rows.more) [reply] = await session.exchange([{ onRow, limit: nextPage() }]);
  return { ...(rows.columns.length > 0 && { rows }), tag: reply?.tag };
}
