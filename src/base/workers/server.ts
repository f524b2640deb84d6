/** The peer's side of a `Client`, with one function for each kind of channel. */
import { Socket } from 'node:net';
import { parentPort } from 'node:worker_threads';
import { englishOf, messageOf, UserError } from '../errors';
import { useLanguage } from '../l10n';
import { messageLine, readMessages } from '../processes/message-lines';
import type { Caller, FromPeer, Handlers, Reply, ToPeer } from './protocol';

export function serveThread(handlers: Handlers): void {
  const receive = createReceiver(handlers, (message) => parentPort?.postMessage(message));
  parentPort?.on('message', receive);
}

/** The process ends by itself once its parent has gone and its work is done. */
export function serveProcess(handlers: Handlers): void {
  // Ctrl+C reaches the whole process group, and the parent decides what it stops.
  process.on('SIGINT', () => undefined);
  // The callback takes the error when the parent has gone.
  const receive = createReceiver(handlers, (message) => process.send?.(message, () => undefined));
  process.on('message', receive);
}

/** The process exits when the pipe closes. */
export function servePipe(descriptor: number, handlers: Handlers): void {
  const pipe = new Socket({ fd: descriptor }).on('close', () => process.exit());
  const receive = createReceiver(handlers, (message) => pipe.write(messageLine(message)));
  readMessages(pipe, { onMessage: (message) => receive(message as ToPeer) });
}

function createReceiver(handlers: Handlers, send: (message: FromPeer) => void): (message: ToPeer) => void {
  const unanswered = new Map<number, (answer: unknown) => void>();
  let lastId = 0;
  let request = new AbortController();

  const ask = (question: unknown): Promise<unknown> =>
    new Promise((resolve) => {
      unanswered.set(++lastId, resolve);
      send({ id: lastId, question });
    });

  async function handle(name: string, argument: unknown): Promise<Reply> {
    request = new AbortController();
    const caller: Caller<unknown, unknown, unknown> = {
      signal: request.signal,
      report: (progress) => send({ progress }),
      ask,
    };
    try {
      return { value: await handlers[name]?.(argument as never, caller as never) };
    } catch (error) {
      return { error: messageOf(error), english: englishOf(error), forUser: error instanceof UserError };
    }
  }

  return (message) => {
    if ('name' in message) void handle(message.name, message.argument).then(send);
    else if ('language' in message) useLanguage(message.language.tag, message.language.bundle);
    else if ('stop' in message) {
      const name = message.stop === 'timeout' ? 'TimeoutError' : 'AbortError';
      request.abort(new DOMException('The call was stopped.', name));
    } else {
      unanswered.get(message.id)?.(message.answer);
      unanswered.delete(message.id);
    }
  };
}
