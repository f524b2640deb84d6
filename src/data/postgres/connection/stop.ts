import { once } from 'node:events';
import { TLSSocket } from 'node:tls';
import { connect, type Link } from './connect';
import { serverStart } from './settings';
import { openSocket } from './socket';

const cancelMs = 1000;
const terminateMs = 2000;
const goodbyeMs = 1000;
const abandonMs = 60_000;

/** Ends a connection, and first the statement that is running on it. A silent server delays it by seconds at most. */
export async function hangUp(link: Link, running?: Promise<unknown>): Promise<void> {
  const { client, socket } = link;
  socket.ref();
  const isIdle =
    !running ||
    (await endsIn(cancelMs, (over) => Promise.allSettled([running, cancel(link, over)]))) ||
    (!link.backend.isPooled &&
      (await endsIn(terminateMs, (over) => Promise.allSettled([running, terminate(link, over)]))));
  // The server closes its end only once it has freed the session's locks.
  if (isIdle && !socket.destroyed) await endsIn(goodbyeMs, () => client.end());
  socket.destroy();
}

/** The work's signal is aborted once the wait is over. */
async function endsIn(ms: number, work: (over: AbortSignal) => Promise<unknown>): Promise<boolean> {
  const over = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const hasEnded = await new Promise<boolean>((resolve) => {
    timer = setTimeout(resolve, ms, false);
    void Promise.allSettled([work(over.signal)]).then(() => resolve(true));
  });
  clearTimeout(timer);
  over.abort();
  return hasEnded;
}

/** Once the request is sent, it is for the other end to close. PgBouncer 1.18 crashes if the sender goes first. */
async function cancel({ target, socket, backend }: Link, over: AbortSignal): Promise<void> {
  const request = Buffer.alloc(16);
  for (const [at, word] of [16, 80877102, backend.processID, backend.secretKey].entries())
    request.writeInt32BE(word, at * 4);
  const unsent = new AbortController();
  const giveUp = (): void => unsent.abort();
  over.addEventListener('abort', giveUp);
  const other = await openSocket(target, socket instanceof TLSSocket ? 'required' : 'none', unsent.signal);
  over.removeEventListener('abort', giveUp);
  other.unref().setTimeout(abandonMs, giveUp).resume().write(request);
  await once(other, 'close');
}

/** A function can catch a cancel, but not this. A role may always end its own sessions. */
async function terminate({ target, backend }: Link, signal: AbortSignal): Promise<void> {
  const { client, socket } = await connect({ ...target, target_session_attrs: 'any' }, signal);
  signal.addEventListener('abort', () => socket.destroy());
  await client
    .query(
      `SET ROLE NONE; SELECT pg_catalog.pg_terminate_backend(${backend.processID})
      WHERE ${serverStart} = ${Number(backend.startedAt)}`,
    )
    .finally(() => client.end());
}
