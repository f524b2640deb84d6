import { TLSSocket } from 'node:tls';
import { connect, type Link } from './connect';
import { serverStart } from './settings';
import { openSocket } from './socket';

const cancelMs = 1000;
const terminateMs = 2000;
const goodbyeMs = 1000;

/** Ends a connection, and first the statement that is running on it. A silent server delays it by seconds at most. */
export async function hangUp(link: Link, running?: Promise<unknown>): Promise<void> {
  const { client, socket } = link;
  socket.ref();
  const isIdle =
    !running ||
    (await endsIn(cancelMs, running, (signal) => cancel(link, signal))) ||
    (!link.backend.isPooled && (await endsIn(terminateMs, running, (signal) => terminate(link, signal))));
  // The server closes its end only once it has freed the session's locks.
  if (isIdle && !socket.destroyed) await endsIn(goodbyeMs, client.end());
  socket.destroy();
}

/** `urge` may fail, as when the server has no connection to spare. Its signal is aborted once the wait is over. */
async function endsIn(
  ms: number,
  work: Promise<unknown>,
  urge?: (over: AbortSignal) => Promise<void>,
): Promise<boolean> {
  const over = new AbortController();
  urge?.(over.signal).catch(() => undefined);
  let timer: NodeJS.Timeout | undefined;
  const hasEnded = await new Promise<boolean>((resolve) => {
    timer = setTimeout(resolve, ms, false);
    void Promise.allSettled([work]).then(() => resolve(true));
  });
  clearTimeout(timer);
  over.abort();
  return hasEnded;
}

async function cancel({ target, socket, backend }: Link, signal: AbortSignal): Promise<void> {
  const request = Buffer.alloc(16);
  for (const [at, word] of [16, 80877102, backend.processID, backend.secretKey].entries())
    request.writeInt32BE(word, at * 4);
  const other = await openSocket(target, socket instanceof TLSSocket ? 'required' : 'none', signal);
  other.resume().write(request);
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
